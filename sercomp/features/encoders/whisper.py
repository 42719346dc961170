"""Whisper's encoder without the cost of its 30 seconds of padding.

The padding cannot simply be cut, because every frame attends to it. But it is nearly the same for all
clips, so its keys and values are computed once, from a reference signal, and each clip attends to those.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sercomp.audio.synthesis import harmonic_buzz
from sercomp.features.encoders.mel import mel_filters
from sercomp.features.encoders.network import Network, States, per_clip
from sercomp.features.encoders.neural import NeuralEncoder
from sercomp.features.encoders.products import linear, patches, project
from sercomp.features.encoders.weights import Weights

_FFT_SIZE = 400
_HOP = 160
SAMPLES_PER_FRAME = 2 * _HOP
#: 0.2 s of the clip's own padding are computed, since the first silent frames still depend on the speech.
OWN_SILENT_FRAMES = 10
#: The tail's keys after the nearest ones are averaged in groups of this many.
GROUP, NEAREST = 30, 12


class Tail(NamedTuple):
    """One layer's silent tail.

    Attributes:
        stored: Keys and values, as positions by 2 by features.
        pooled: The same for each group of positions. None keeps every position.
        bias: What each head adds to a group's score, so that one key draws the attention of the whole group.
    """

    stored: Tensor
    pooled: Tensor | None = None
    bias: Tensor | None = None

    @classmethod
    def of(cls, typical_query: Tensor, keys: Tensor, values: Tensor, n_heads: int) -> "Tail":
        """Average each group as the typical query attends to it. For that query the pooled tail is exact."""
        stored, query = torch.stack([keys, values], dim=1), typical_query.view(n_heads, -1)
        pooled, bias = [], []
        for group in stored.unflatten(2, (n_heads, -1)).split(GROUP):
            shares = ((group[:, 0] * query).sum(dim=-1) / query.shape[1] ** 0.5).softmax(dim=0)
            pooled.append((group * shares[:, None, :, None]).sum(dim=0).flatten(1))
            bias.append(torch.special.entr(shares).sum(dim=0))
        return cls(stored, torch.stack(pooled), torch.stack(bias, dim=1))

    def after(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        """A clip's keys and values followed by the rest of the tail, and the bias of their scores."""
        tail, bias = [self.stored[len(keys) :]], None
        if self.pooled is not None and self.bias is not None:
            group = -(-(len(keys) + NEAREST) // GROUP)
            tail = [self.stored[len(keys) : group * GROUP], self.pooled[group:]]
            bias = functional.pad(self.bias[:, None, group:], (len(keys) + len(tail[0]), 0))
        rest = torch.cat(tail).to(keys.dtype)
        return torch.cat([keys, rest[:, 0]]), torch.cat([values, rest[:, 1]]), bias


class WhisperNetwork(Network):
    prefix = r"(model\.)?encoder\."
    products = r"conv2|layers\..*(proj|fc\d)"
    heads_setting = "encoder_attention_heads"
    tails: list[Tail]

    @property
    def most_samples(self) -> int:
        return min(super().most_samples, (self.config["max_source_positions"] - OWN_SILENT_FRAMES) * SAMPLES_PER_FRAME)

    @torch.no_grad()
    def derive(self, dtype: torch.dtype = torch.float32) -> dict[str, Tensor]:
        """Run the padded reference, and return each layer's keys and values."""
        reference = torch.tensor(harmonic_buzz(), device=self.stock.conv1.weight.device)
        frames, tails = self.embed(self.log_mel(reference, self.config["max_source_positions"])), []
        n_heads, n_real = self.config[self.heads_setting], len(reference) // SAMPLES_PER_FRAME

        def storing(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            tail: Any = Tail.of(queries[:n_real].mean(dim=0), keys, values, n_heads)
            tails.append(Tail(*(part.to(dtype) for part in tail)))
            return self.attend(queries, keys, values)

        for number in range(self.depth):
            frames = self.layer(number, frames, storing)
        return {f"{name}{number}": part for number, tail in enumerate(tails) for name, part in tail._asdict().items()}

    def use(self, derived: dict[str, Tensor], is_exact: bool) -> None:
        device, names = self.stock.conv1.weight.device, Tail._fields[:1] if is_exact else Tail._fields
        self.tails = [Tail(*(derived[f"{name}{number}"].to(device) for name in names)) for number in range(self.depth)]

    def log_mel(self, waveform: Tensor, n_frames: int) -> Tensor:
        """Whisper's log-Mel spectrogram of the waveform, padded with silence to ``n_frames`` encoder frames."""
        padded = functional.pad(waveform, (0, n_frames * SAMPLES_PER_FRAME - len(waveform)))
        window = torch.hann_window(_FFT_SIZE, device=waveform.device)
        spectrum = torch.stft(padded, _FFT_SIZE, _HOP, window=window, return_complex=True)[:, :-1]
        filters = mel_filters("slaney", self.config["num_mel_bins"], _FFT_SIZE).to(waveform.device)
        # Powers span more than half precision can hold.
        with torch.autocast(waveform.device.type, enabled=False):
            bels = (filters @ (spectrum.real.square() + spectrum.imag.square())).clamp(min=1e-10).log10()
        return (bels.clamp(min=bels.max() - 8) + 4) / 4

    def embed(self, log_mel: Tensor) -> Tensor:
        steps = log_mel.T
        for conv, stride in ((self.stock.conv1, 1), (self.stock.conv2, 2)):
            steps = functional.gelu(linear(patches(functional.pad(steps, (0, 0, 1, 1)), 3, stride), conv))
        return steps + self.stock.embed_positions.weight[: len(steps)]

    def layer(self, number: int, frames: Tensor, attention: Callable[..., Tensor]) -> Tensor:
        layer: Weights = getattr(self.stock.layers, str(number))
        own = layer.self_attn
        attended = attention(
            *project(self.norm(frames, layer.self_attn_layer_norm), own.q_proj, own.k_proj, own.v_proj)
        )
        frames = frames + linear(attended, own.out_proj)
        hidden = self.activation("activation_function")(linear(self.norm(frames, layer.final_layer_norm), layer.fc1))
        return frames + linear(hidden, layer.fc2)

    def attend_with_tail(self, tail: Tail, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        dtype = self.attention_dtype or keys.dtype
        return self.attend(queries, *tail.after(keys.to(dtype), values.to(dtype)))

    def forward(self, waveforms: Sequence[Tensor]) -> States:
        lengths = [-(-len(waveform) // SAMPLES_PER_FRAME) + OWN_SILENT_FRAMES for waveform in waveforms]
        frames = torch.cat([self.embed(self.log_mel(*clip)) for clip in zip(waveforms, lengths, strict=True)])
        for number in range(self.depth + 1):
            if number:
                one_clip = partial(self.attend_with_tail, self.tails[number - 1])
                frames = self.layer(number - 1, frames, partial(per_clip, one_clip, lengths))
            if self.is_whole and number == self.depth:
                frames = self.norm(frames, self.stock.layer_norm)
            yield number, [clip[:-OWN_SILENT_FRAMES] for clip in frames.split(lengths)]


class WhisperEncoder(NeuralEncoder):
    """Pooled layers of a Whisper model's encoder."""

    kind = WhisperNetwork
    depth_setting, width_setting = "encoder_layers", "d_model"

    def front_end(self) -> dict[str, Any]:
        return {"tail": f"harmonic buzz, {OWN_SILENT_FRAMES} own frames"}
