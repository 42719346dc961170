"""A neural encoder as something that the trainer can update."""

import uuid
from collections.abc import Callable

import numpy as np
import torch
from transformers import AutoConfig, AutoModel

from sercomp.audio.augment import Augmenter
from sercomp.audio.decode import SAMPLE_RATE
from sercomp.features.encoders.neural import NeuralEncoder
from sercomp.features.encoders.weights import Weights
from sercomp.methods.neural.trainer import Extractor

CROP_SECONDS = 4.0


class TrainableEncoder(Extractor):
    """Pools each clip exactly as extraction does: with no padding and no dropout.

    Args:
        encoder: Its weights are changed in place.
        speech_of: Gives the speech of a row of the table of clips.
        augmenter: Applied to training clips, or None.
        crop_seconds: Longer speech is cut to this: anywhere for training, in the middle for a check.
    """

    def __init__(
        self,
        encoder: NeuralEncoder,
        speech_of: Callable[[int], np.ndarray],
        augmenter: Augmenter | None = None,
        crop_seconds: float = CROP_SECONDS,
    ) -> None:
        super().__init__()
        self.encoder, self.speech_of, self.augmenter = encoder, speech_of, augmenter
        self.crop = round(crop_seconds * SAMPLE_RATE)
        self.network = encoder.network
        self.network.stock = _as_transformers_has_them(self.network.stock, encoder)
        self.width = encoder.config[encoder.width_setting] * len(encoder.blocks)
        # The wav2vec 2.0 family keeps its convolutions fixed in fine-tuning, and they are half of its cost.
        if hasattr(self.network.stock, "feature_extractor"):
            self.network.stock.feature_extractor.requires_grad_(False)

    def forward(self, rows: np.ndarray, rng: np.random.Generator | None) -> torch.Tensor:
        # A generator for each clip, so that runs with and without augmentation hear the same crops.
        generators = rng.spawn(len(rows)) if rng else [None] * len(rows)
        clips = (self._heard(row, generator) for row, generator in zip(rows, generators, strict=True))
        return torch.stack([torch.cat(vectors) for vectors in self.encoder.pooled(list(clips), self.network)])

    def _heard(self, row: int, rng: np.random.Generator | None) -> np.ndarray:
        speech = self.speech_of(row)
        slack = max(len(speech) - self.crop, 0)
        start = rng.integers(slack + 1) if rng else slack // 2
        speech = speech[start : start + self.crop]
        return self.augmenter(speech, rng) if rng and self.augmenter else speech

    def weights_changed(self) -> None:
        self.encoder.weights_changed()
        # Or features of the changed weights could be cached as the pretrained encoder's.
        self.encoder.identity = self.encoder.identity | {"weights": uuid.uuid4().hex, "fine_tuned": True}


def _as_transformers_has_them(stock: Weights, encoder: NeuralEncoder) -> Weights:
    """The weights in its order, by which a checkpoint numbers them, and with its unused ones, so that it opens them."""
    with torch.device("meta"):
        model = AutoModel.from_config(AutoConfig.for_model(**encoder.config | {encoder.depth_setting: encoder.depth}))
    expected = (model.encoder if encoder.config["model_type"] == "whisper" else model).named_parameters()
    unused = {name: torch.nn.Parameter(torch.zeros(weight.shape, device=encoder.device)) for name, weight in expected}
    ordered = Weights(encoder.choice.name)
    for name, weight in (unused | dict(stock.named_parameters())).items():
        ordered.add(name, weight)
    return ordered
