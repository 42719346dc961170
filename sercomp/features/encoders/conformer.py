"""w2v-BERT 2.0: a conformer on pairs of Kaldi filter-bank frames."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sercomp.errors import SercompError
from sercomp.features.encoders.mel import mel_filters
from sercomp.features.encoders.network import Network, States, per_clip, split_heads
from sercomp.features.encoders.neural import NeuralEncoder
from sercomp.features.encoders.products import linear, project
from sercomp.features.encoders.weights import Weights

_WINDOW, _HOP, _FFT_SIZE, _PREEMPHASIS = 400, 160, 512, 0.97


def filter_bank(waveform: Tensor, n_bands: int) -> Tensor:
    """Kaldi's log-Mel energies of 16-bit samples, standardised over the clip, with two frames to a row."""
    frames = (waveform * 2**15).unfold(0, _WINDOW, _HOP)
    frames = frames - frames.mean(dim=1, keepdim=True)
    frames = frames - _PREEMPHASIS * torch.cat([frames[:, :1], frames[:, :-1]], dim=1)
    spectrum = torch.fft.rfft(frames * torch.hann_window(_WINDOW, False, device=waveform.device) ** 0.85, _FFT_SIZE)
    filters = mel_filters("kaldi", n_bands, _FFT_SIZE).to(waveform.device)
    # Powers span more than half precision can hold.
    with torch.autocast(waveform.device.type, enabled=False):
        energies = ((spectrum.real.square() + spectrum.imag.square()) @ filters.T).clamp(min=2**-23).log()
    standardised = (energies - energies.mean(dim=0)) / (energies.var(dim=0) + 1e-7).sqrt()
    return standardised[: len(frames) // 2 * 2].reshape(-1, 2 * n_bands)


class ConformerNetwork(Network):
    prefix = r"wav2vec2_bert\."
    products = r"encoder\.layers\..*(_dense|linear_(q|k|v|out)|pointwise_conv\d)"

    def embed(self, waveform: Tensor) -> Tensor:
        projection = self.stock.feature_projection
        rows = filter_bank(waveform, self.config["feature_projection_input_dim"] // 2)
        return linear(self.norm(rows, projection.layer_norm), projection.projection)

    def attend_by_distance(self, table: Tensor, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """A query also scores the embedding of each key's distance. There are few distances, so each is scored once."""
        places, behind = torch.arange(len(queries), device=queries.device), self.config["left_max_position_embeddings"]
        rows = (places - places[:, None] + behind).clamp(0, len(table) - 1)
        scores = split_heads(queries, self.config[self.heads_setting]) @ (table.T * table.shape[1] ** -0.5)
        return self.attend(queries, keys, values, scores.gather(2, rows.expand(len(scores), -1, -1)))

    def convolution(self, module: Weights, lengths: list[int], frames: Tensor) -> Tensor:
        kernel = module.depthwise_conv.weight[:, :, None]

        def causal(clip: Tensor) -> Tensor:
            # As an image with its channels last, which is how the frames lie in memory.
            image = functional.pad(clip, (0, 0, kernel.shape[-1] - 1, 0))[None, None].permute(0, 3, 1, 2)
            return functional.conv2d(image, kernel, groups=len(kernel))[0, :, 0].T

        gated = functional.glu(linear(self.norm(frames, module.layer_norm), module.pointwise_conv1))
        convolved = self.norm(per_clip(causal, lengths, gated), module.depthwise_layer_norm)
        return linear(self.activation("hidden_act")(convolved), module.pointwise_conv2)

    def forward(self, waveforms: Sequence[Tensor]) -> States:
        clips = [self.embed(waveform) for waveform in waveforms]
        frames, lengths = torch.cat(clips), [len(clip) for clip in clips]
        yield 0, clips
        for number, layer in enumerate(self.stock.encoder.layers.first(self.depth) if self.depth else [], 1):
            own = layer.self_attn
            frames = frames.add(self.feed_forward(layer.ffn1, self.norm(frames, layer.ffn1_layer_norm)), alpha=0.5)
            projected = project(self.norm(frames, layer.self_attn_layer_norm), own.linear_q, own.linear_k, own.linear_v)
            attended = per_clip(partial(self.attend_by_distance, own.distance_embedding.weight), lengths, *projected)
            frames = frames + linear(attended, own.linear_out)
            frames = frames + self.convolution(layer.conv_module, lengths, frames)
            frames = frames.add(self.feed_forward(layer.ffn2, self.norm(frames, layer.ffn2_layer_norm)), alpha=0.5)
            frames = self.norm(frames, layer.final_layer_norm)
            yield number, frames.split(lengths)


class ConformerEncoder(NeuralEncoder):
    """Pooled layers of a w2v-BERT model."""

    kind = ConformerNetwork

    def front_end(self) -> dict[str, Any]:
        if (positions := self.config["position_embeddings_type"]) != "relative_key":
            raise SercompError(f"{self.choice.name} has {positions} positions, and w2v-BERT's are relative_key.")
        return {}
