"""The encoders that hear the waveform itself: wav2vec 2.0, HuBERT and WavLM."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.errors import SercompError
from sercomp.features.encoders.network import Network, States, per_clip, split_heads
from sercomp.features.encoders.neural import NeuralEncoder
from sercomp.features.encoders.products import as_matrix, linear, multiply, patches, project
from sercomp.features.encoders.weights import Weights


class WaveformNetwork(Network):
    """Convolutions run on one clip at a time, unpadded: the base models normalise over time, so padding would show."""

    prefix = r"(wav2vec2|hubert|wavlm)\."
    products = r"feature_extractor\.conv_layers\.[1-9]\.conv|encoder\.layers\..*(_proj|_dense)"
    delicate = r"feature_extractor\..*"

    def convolved(self, waveform: Tensor) -> Tensor:
        if self.config["standardises"]:
            waveform = functional.layer_norm(waveform, waveform.shape, eps=1e-7)
        steps, shapes = (
            waveform[:, None],
            list(zip(self.config["conv_kernel"], self.config["conv_stride"], strict=True)),
        )
        for layer, shape in zip(self.stock.feature_extractor.conv_layers.first(len(shapes)), shapes, strict=True):
            rows, norm = patches(steps, *shape), layer.optional("layer_norm")
            if norm and self.config["feat_extract_norm"] == "group":
                steps = _standardised_product(rows, as_matrix(layer.conv.weight), norm)
            else:
                steps = linear(rows, layer.conv)
                steps = functional.layer_norm(steps, steps.shape[1:], norm.weight, norm.bias) if norm else steps
            steps = self.activation("feat_extract_activation")(steps)
        return steps

    def position_kernel(self) -> Tensor:
        conv = self.stock.encoder.pos_conv_embed.conv
        if conv.optional("weight") is not None:
            return conv.weight
        size, direction = conv.parametrizations.weight.original0, conv.parametrizations.weight.original1
        return size * direction / direction.norm(dim=(0, 1), keepdim=True)

    def use(self, derived: dict[str, Tensor], is_exact: bool) -> None:
        kernel = self.position_kernel().detach().cpu().unflatten(0, (self.config["num_conv_pos_embedding_groups"], -1))
        self._spectrum = torch.fft.rfft(kernel, 2 * kernel.shape[-1]).conj_physical().permute(3, 0, 2, 1).contiguous()

    def positions(self, frames: Tensor) -> Tensor:
        """A wide grouped convolution over the frames. For inference on a CPU, overlap-save FFT is far quicker."""
        embedding, n_frames = self.stock.encoder.pos_conv_embed, len(frames)
        if norm := embedding.optional("batch_norm"):
            frames = functional.batch_norm(frames, norm.running_mean, norm.running_var, norm.weight, norm.bias)
        width, groups = self.config["num_conv_pos_embeddings"], self.config["num_conv_pos_embedding_groups"]
        if torch.is_grad_enabled() or not frames.is_cpu:
            convolved = functional.conv1d(frames.T, self.position_kernel(), padding=width // 2, groups=groups).T
        else:
            padded = functional.pad(frames.float(), (0, 0, width // 2, -n_frames % width + width - width // 2))
            blocks = padded.unflatten(1, (groups, -1)).unfold(0, 2 * width, width)
            mixed = torch.fft.rfft(blocks).permute(3, 1, 0, 2).contiguous() @ self._spectrum
            convolved = torch.fft.irfft(mixed, dim=0)[:width].permute(2, 0, 1, 3).reshape(-1, frames.shape[1])
        return self.activation("feat_extract_activation")(convolved[:n_frames] + embedding.conv.bias)

    def embed(self, waveform: Tensor) -> Tensor:
        frames, projection = self.convolved(waveform), self.stock.feature_projection
        if self.config.get("feat_proj_layer_norm", True):
            frames = self.norm(frames, projection.layer_norm)
        frames = linear(frames, projection.projection)
        return frames + self.positions(frames)

    def gated_bias(self, own: Weights, frames: Tensor) -> Tensor:
        """WavLM's bias for the distance between frames, which each frame's content turns up or down."""
        places, half = torch.arange(len(frames), device=frames.device), self.config["num_buckets"] // 2
        distance, n_exact = (places - places[:, None]).abs(), half // 2
        far = (distance / n_exact).log() / math.log(self.config["max_bucket_distance"] / n_exact) * (half - n_exact)
        bucket = torch.where(distance < n_exact, distance, (n_exact + far).long().clamp(max=half - 1))
        table = self.stock.encoder.layers.first(1)[0].attention.rel_attn_embed.weight
        heads, gate = split_heads(frames, self.config[self.heads_setting]), own.gru_rel_pos_linear
        update, reset = (
            functional.linear(heads, gate.weight, gate.bias).unflatten(2, (2, -1)).sum(3).sigmoid().chunk(2, 2)
        )
        return (update * (reset * own.gru_rel_pos_const[0] - 1) + 2) * table.T[
            :, bucket + half * (places > places[:, None])
        ]

    def attention(self, own: Weights, lengths: list[int], frames: Tensor) -> Tensor:
        def one_clip(inputs: Tensor, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            bias = self.gated_bias(own, inputs) if self.config["model_type"] == "wavlm" else None
            return self.attend(queries, keys, values, bias)

        attended = per_clip(one_clip, lengths, frames, *project(frames, own.q_proj, own.k_proj, own.v_proj))
        return linear(attended, own.out_proj)

    def forward(self, waveforms: Sequence[Tensor]) -> States:
        clips, encoder = [self.embed(waveform) for waveform in waveforms], self.stock.encoder
        lengths, norms_first = [len(clip) for clip in clips], self.config["do_stable_layer_norm"]
        frames = torch.cat(clips) if norms_first else self.norm(torch.cat(clips), encoder.layer_norm)
        yield 0, frames.split(lengths)
        for number, layer in enumerate(encoder.layers.first(self.depth) if self.depth else [], 1):
            attention = partial(self.attention, layer.attention, lengths)
            feed_forward = partial(self.feed_forward, layer.feed_forward)
            for block, norm in ((attention, layer.layer_norm), (feed_forward, layer.final_layer_norm)):
                frames = (
                    frames + block(self.norm(frames, norm)) if norms_first else self.norm(frames + block(frames), norm)
                )
            if adapter := layer.optional("adapter_layer"):
                frames = frames + linear(
                    linear(self.norm(frames, adapter.norm), adapter.linear_1).relu(), adapter.linear_2
                )
            if norms_first and self.is_whole and number == self.depth:
                frames = self.norm(frames, encoder.layer_norm)
            yield number, frames.split(lengths)


def _standardised_product(rows: Tensor, weights: Tensor, norm: Weights) -> Tensor:
    """Each channel's variance over time follows from the rows' small covariance, and joins the weights."""
    centred = rows - rows.mean(dim=0)
    # A filter that rejects the loud band leaves a variance too small for single precision.
    precise, filters = centred.cpu().double(), weights.cpu().double()
    variance = (filters @ (precise.T @ precise) * filters).sum(dim=1) / len(rows)
    gain = norm.weight * (variance + 1e-5).rsqrt().to(weights)
    return multiply(centred, weights * gain[:, None], norm.bias)


class WaveformEncoder(NeuralEncoder):
    """Pooled layers of a wav2vec 2.0, HuBERT or WavLM model."""

    kind = WaveformNetwork

    def front_end(self) -> dict[str, Any]:
        read = self.checkpoint.settings
        hearing = read("preprocessor_config.json") or read("processor_config.json").get("feature_extractor", {})
        if (rate := hearing.get("sampling_rate", SAMPLE_RATE)) != SAMPLE_RATE:
            raise SercompError(f"{self.choice.name} expects {rate} Hz. Choose a model for 16 kHz speech.")
        return {"standardises": hearing.get("do_normalize", True)}
