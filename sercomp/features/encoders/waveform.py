"""The encoders that hear the waveform itself: wav2vec 2.0, HuBERT and WavLM."""

from copy import deepcopy
from typing import Any, cast

import torch
from torch.nn import functional
from transformers import AutoModel, Wav2Vec2FeatureExtractor

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.errors import SercompError
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.convolutions import SpectralPositions, convolve_waveform
from sercomp.features.encoders.hub import from_disk_first
from sercomp.features.encoders.neural import NeuralEncoder

#: Only pretraining's masking and the adapter after the last layer use these, and many checkpoints omit them.
_UNUSED_WEIGHTS = ("masked_spec_embed", "adapter.")


class WaveformNetwork(torch.nn.Module):
    """Runs a stock model on one clip, unpadded: the base models normalise over time, so padding would show."""

    def __init__(self, stock: Any, standardises: bool, is_whole: bool) -> None:
        super().__init__()
        self.stock, self.standardises, self.is_whole = stock, standardises, is_whole
        self.spectral_positions: SpectralPositions | None = None

    def positions(self, frames: torch.Tensor) -> torch.Tensor:
        embedding = self.stock.encoder.pos_conv_embed
        if torch.is_grad_enabled() or not frames.is_cpu:
            return embedding(frames[None])[0]
        if self.spectral_positions is None:
            self.spectral_positions = SpectralPositions(embedding)
        return self.spectral_positions(frames)

    def embed(self, waveform: torch.Tensor) -> torch.Tensor:
        if self.standardises:
            waveform = functional.layer_norm(waveform, waveform.shape, eps=1e-7)
        frames = convolve_waveform(self.stock.feature_extractor.conv_layers, waveform)
        frames = self.stock.feature_projection(frames)
        frames = frames[0] if isinstance(frames, tuple) else frames
        return frames + self.positions(frames)

    def forward(self, waveform: torch.Tensor) -> list[torch.Tensor]:
        encoder, config = self.stock.encoder, self.stock.config
        frames = self.embed(waveform)[None]
        states = [frames if config.do_stable_layer_norm else encoder.layer_norm(frames)]
        position_bias = None
        for layer in encoder.layers:
            if config.model_type == "wavlm":
                frames, position_bias = layer(states[-1], position_bias=position_bias)
            else:
                frames = layer(states[-1])
            states.append(frames)
        if config.do_stable_layer_norm and self.is_whole:
            states[-1] = encoder.layer_norm(states[-1])
        return [frames[0] for frames in states]


class WaveformEncoder(NeuralEncoder):
    """Pooled layers of a wav2vec 2.0, HuBERT or WavLM model."""

    def __init__(self, choice: EncoderChoice, config: Any) -> None:
        super().__init__(choice, config)
        try:
            hearing = from_disk_first(Wav2Vec2FeatureExtractor.from_pretrained, choice.name)
        except OSError:
            hearing = Wav2Vec2FeatureExtractor()
        if hearing.sampling_rate != SAMPLE_RATE:
            raise SercompError(f"{choice.name} expects {hearing.sampling_rate} Hz. Choose a model for 16 kHz speech.")
        self.identity["standardises"] = hearing.do_normalize

    def load_network(self) -> WaveformNetwork:
        config = deepcopy(self.config)
        config.num_hidden_layers = self.depth
        stock, report = AutoModel.from_pretrained(
            self.folder, config=config, dtype=torch.float32, output_loading_info=True
        )
        if missing := [key for key in report["missing_keys"] if not key.startswith(_UNUSED_WEIGHTS)]:
            raise SercompError(f"{self.choice.name} lacks the weight {min(missing)}. Give a complete checkpoint.")
        return WaveformNetwork(stock, self.identity["standardises"], is_whole=self.depth == self.n_layers)

    def weights_changed(self) -> None:
        cast(WaveformNetwork, self.network).spectral_positions = None
