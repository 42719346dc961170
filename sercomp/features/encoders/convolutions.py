"""The convolutions ahead of wav2vec 2.0's transformer, which are half of the work up to its middle layer.

They give what the stock modules give, with fewer multiplications, on arrays with a row per time step.
"""

from typing import Any

import torch
from torch.nn import functional

from sercomp.features.encoders.products import linear


def convolve_waveform(layers: Any, waveform: torch.Tensor) -> torch.Tensor:
    """Run the ``conv_layers`` of a stock feature extractor, and return frames by channels."""
    steps = waveform[:, None]
    for layer in layers:
        norm = getattr(layer, "layer_norm", None)
        if isinstance(norm, torch.nn.GroupNorm):
            steps = _convolve_and_standardise(layer.conv, norm, steps)
        else:
            is_halving = (layer.conv.kernel_size, layer.conv.stride) == ((3,), (2,))
            steps = (_convolve_in_pairs if is_halving else _convolve)(layer.conv, steps)
            steps = steps if layer.conv.bias is None else steps + layer.conv.bias
            steps = steps if norm is None else norm(steps)
        steps = layer.activation(steps)
    return steps


def _patches_and_weights(conv: Any, steps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    patches = steps.unfold(0, conv.kernel_size[0], conv.stride[0])
    return patches.flatten(1), conv.weight.flatten(1)


def _convolve(conv: Any, steps: torch.Tensor) -> torch.Tensor:
    return linear(*_patches_and_weights(conv, steps))


def _convolve_and_standardise(conv: Any, norm: Any, steps: torch.Tensor) -> torch.Tensor:
    """Each channel's variance over time follows from the patches' small covariance, and joins the weights."""
    patches, weights = _patches_and_weights(conv, steps)
    centred = patches - patches.mean(dim=0)
    # A filter that rejects the loud band leaves a variance too small for single precision.
    precise, filters = centred.cpu().double(), weights.cpu().double()
    variance = (filters @ (precise.T @ precise) * filters).sum(dim=1) / len(patches)
    gain = norm.weight * (variance + norm.eps).rsqrt().to(weights)
    return linear(centred, weights * gain[:, None], norm.bias)


def _convolve_in_pairs(conv: Any, steps: torch.Tensor) -> torch.Tensor:
    """Width 3 and stride 2 in five products for two outputs, not six, by Winograd's minimal filtering."""
    n_outputs = (len(steps) - 1) // 2
    n_pairs = n_outputs // 2
    first, middle, last = conv.weight.permute(2, 0, 1).contiguous()
    a, b, c, d, e = (steps[offset::4][:n_pairs] for offset in range(5))
    shared = linear(c, first + last)
    even = linear(a - c, first).add_(linear(b, middle)).add_(shared)
    odd = linear(e - c, last).add_(linear(d, middle)).add_(shared)
    outputs = torch.stack([even, odd], dim=1).flatten(0, 1)
    return torch.cat([outputs, _convolve(conv, steps[4 * n_pairs :])]) if n_outputs % 2 else outputs


class SpectralPositions:
    """The stock positional embedding, a grouped convolution 128 frames wide, by overlap-save FFT.

    It holds the kernel's spectrum, so it must be made again when the weights change.
    """

    def __init__(self, stock: Any) -> None:
        self.stock, conv = stock, stock.conv
        self.width = conv.kernel_size[0]
        kernel = conv.weight.unflatten(0, (conv.groups, -1))
        self.spectrum = torch.fft.rfft(kernel, 2 * self.width).conj_physical().permute(3, 0, 2, 1).contiguous()

    def __call__(self, frames: torch.Tensor) -> torch.Tensor:
        width, conv, n_frames = self.width, self.stock.conv, len(frames)
        if getattr(self.stock, "batch_norm", None) is not None:
            frames = self.stock.batch_norm(frames)
        padded = functional.pad(frames, (0, 0, width // 2, -n_frames % width + width - width // 2))
        blocks = padded.unflatten(1, (conv.groups, -1)).unfold(0, 2 * width, width)
        mixed = torch.fft.rfft(blocks).permute(3, 1, 0, 2).contiguous() @ self.spectrum
        convolved = torch.fft.irfft(mixed, dim=0)[:width].permute(2, 0, 1, 3).reshape(-1, conv.out_channels)
        return self.stock.activation(convolved[:n_frames] + conv.bias)
