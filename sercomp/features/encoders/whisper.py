"""Whisper's encoder without the cost of its 30 seconds of padding.

The padding cannot simply be cut, because every frame attends to it. But it is nearly the same for all
clips, so its keys and values are computed once, from a reference signal, and each clip attends to those.
"""

from copy import deepcopy
from typing import Any

import torch
from torch.nn import functional
from transformers.audio_utils import mel_filter_bank
from transformers.models.whisper.modeling_whisper import WhisperEncoder as StockEncoder

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.errors import SercompError
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.neural import NeuralEncoder

_FFT_SIZE = 400
_HOP = 160
SAMPLES_PER_FRAME = 2 * _HOP
#: 0.2 s of the clip's own padding are computed, since the first silent frames still depend on the speech.
OWN_SILENT_FRAMES = 10

KeysAndValues = tuple[torch.Tensor, torch.Tensor]


class StoredTailWhisper(torch.nn.Module):
    """Runs the layers of a stock Whisper encoder on a clip's own frames and the stored silent tail."""

    mel_filters: torch.Tensor

    def __init__(self, stock: Any, is_whole: bool) -> None:
        super().__init__()
        self.stock, self.is_whole = stock, is_whole
        filters = mel_filter_bank(
            _FFT_SIZE // 2 + 1, stock.config.num_mel_bins, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney"
        )
        self.register_buffer("mel_filters", torch.tensor(filters.T, dtype=torch.float32), persistent=False)
        self.tail: list[KeysAndValues] = []

    @torch.no_grad()
    def store_tail(self) -> None:
        """Run the padded reference and keep each layer's keys and values. Repeat it when the weights change."""
        reference = torch.tensor(harmonic_buzz(), device=self.mel_filters.device)
        frames = self.embed(self.log_mel(reference, self.stock.config.max_source_positions))
        tail = []
        for layer in self.stock.layers:
            queries, keys, values = _project(layer, frames)
            tail.append((keys.contiguous(), values.contiguous()))
            if layer is not self.stock.layers[-1]:
                frames = _attend(layer, frames, queries, keys, values)
        self.tail = tail

    def log_mel(self, waveform: torch.Tensor, n_frames: int) -> torch.Tensor:
        """Whisper's log-Mel spectrogram of the waveform, padded with silence to ``n_frames`` encoder frames."""
        padded = functional.pad(waveform, (0, n_frames * SAMPLES_PER_FRAME - len(waveform)))
        window = torch.hann_window(_FFT_SIZE, device=waveform.device)
        power = torch.stft(padded, _FFT_SIZE, _HOP, window=window, return_complex=True)[:, :-1].abs().square()
        # Powers span more than half precision can hold.
        with torch.autocast(waveform.device.type, enabled=False):
            bels = (self.mel_filters @ power).clamp(min=1e-10).log10()
        return (bels.clamp(min=bels.max() - 8) + 4) / 4

    def embed(self, log_mel: torch.Tensor) -> torch.Tensor:
        convolved = functional.gelu(self.stock.conv2(functional.gelu(self.stock.conv1(log_mel)))).T
        return convolved + self.stock.embed_positions.weight[: len(convolved)]

    def forward(self, waveform: torch.Tensor) -> list[torch.Tensor]:
        n_real = -(-len(waveform) // SAMPLES_PER_FRAME)
        states = [self.embed(self.log_mel(waveform, n_real + OWN_SILENT_FRAMES))]
        for layer, tail in zip(self.stock.layers, self.tail, strict=True):
            states.append(_run_layer(layer, states[-1], tail))
        if self.is_whole:
            states[-1] = self.stock.layer_norm(states[-1])
        return [frames[:n_real] for frames in states]


def _run_layer(layer: Any, frames: torch.Tensor, tail: KeysAndValues) -> torch.Tensor:
    queries, keys, values = _project(layer, frames)
    keys = torch.cat([keys, tail[0][:, :, len(frames) :].to(keys.dtype)], dim=2)
    values = torch.cat([values, tail[1][:, :, len(frames) :].to(values.dtype)], dim=2)
    return _attend(layer, frames, queries, keys, values)


def _project(layer: Any, frames: torch.Tensor) -> list[torch.Tensor]:
    """A layer's queries, keys and values, split into heads."""
    attention, normalised = layer.self_attn, layer.self_attn_layer_norm(frames)
    return [
        projection(normalised).view(1, len(frames), attention.num_heads, -1).transpose(1, 2)
        for projection in (attention.q_proj, attention.k_proj, attention.v_proj)
    ]


def _attend(
    layer: Any, frames: torch.Tensor, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor
) -> torch.Tensor:
    attended = functional.scaled_dot_product_attention(queries, keys, values)
    frames = frames + layer.self_attn.out_proj(attended.transpose(1, 2).reshape(frames.shape))
    return frames + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(frames))))


class WhisperEncoder(NeuralEncoder):
    """Pooled layers of a Whisper model's encoder."""

    def __init__(self, choice: EncoderChoice, config: Any) -> None:
        super().__init__(choice, config)
        self.identity["tail"] = f"harmonic buzz, {OWN_SILENT_FRAMES} own frames"

    def load_network(self) -> StoredTailWhisper:
        config = deepcopy(self.config)
        config.encoder_layers = self.depth
        stock, report = StockEncoder.from_pretrained(
            self.folder,
            config=config,
            key_mapping={r"^(model\.)?encoder\.": ""},
            dtype=torch.float32,
            output_loading_info=True,
        )
        if report["missing_keys"]:
            raise SercompError(f"{self.choice.name} lacks Whisper's weight {min(report['missing_keys'])}.")
        # The positions are fixed sinusoids, not weights.
        stock.embed_positions.requires_grad_(False)
        network = StoredTailWhisper(stock, is_whole=self.depth == self.n_layers).to(self.device)
        network.store_tail()
        return network

    def weights_changed(self) -> None:
        network: Any = self.network
        network.store_tail()
