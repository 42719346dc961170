"""Features of speech that was made worse on purpose, with other sounds for training than for testing."""

import os
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sercomp.audio.augment import Augmenter, read_sounds
from sercomp.audio.speech import set_level
from sercomp.corpora.locate import read_corpus
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import Encoder, EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.features.load import load_features
from sercomp.features.registry import open_encoder
from sercomp.studies._runs import sample

Degradation = Callable[[np.ndarray, np.random.Generator], np.ndarray]
#: Of each emotion in each source.
AUGMENTED_CLIPS = 30
_TRAINING_SHARE_OF_SOUNDS = 0.6


def _sounds(variable: str) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The sounds of the folder in an environment variable: the first three fifths by name, and the rest."""
    sounds = read_sounds(folder) if (folder := os.environ.get(variable)) else []
    n_training = round(_TRAINING_SHARE_OF_SOUNDS * len(sounds))
    return sounds[:n_training], sounds[n_training:]


def training_augmenter() -> Augmenter:
    return Augmenter(_sounds("SERCOMP_NOISE")[0], _sounds("SERCOMP_ROOMS")[0])


def unheard_sounds() -> Augmenter:
    """Holds the noises and rooms that `training_augmenter` never uses."""
    return Augmenter(_sounds("SERCOMP_NOISE")[1], _sounds("SERCOMP_ROOMS")[1])


class _Degraded(Encoder):
    """The default encoder behind a degradation, which each clip seeds with its own samples."""

    def __init__(self, degrade: Degradation, description: Any) -> None:
        self._encoder, self._degrade = open_encoder(EncoderChoice()), degrade
        self.blocks, self.identity = self._encoder.blocks, self._encoder.identity | {"degraded": description}

    def encode(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        return self._encoder.encode(set_level(self._degrade(speech, np.random.default_rng(zlib.crc32(speech.data)))))


def degraded(features: FeatureSet, degrade: Degradation, description: Any) -> FeatureSet:
    """The same clips, heard through ``degrade``. The ``description`` keys the cache, so it must hold every setting."""
    files = pd.concat([read_corpus(name) for name in features.corpora])
    heard = extract(features.clips[["corpus", "id"]].merge(files), _Degraded(degrade, description))
    return replace(features, blocks=heard.blocks)


def augmentation_shifts() -> FeatureSet:
    """How far the training augmenter moves the features of a sample of each acted corpus."""
    clean, augmenter = sample(load_features(ACTED, benchmark_only=True), AUGMENTED_CLIPS), training_augmenter()
    return replace(clean, blocks={"shift": degraded(clean, augmenter, augmenter.describe()).X - clean.X})


def with_augmented_copies(sources: FeatureSet, shifts: FeatureSet, seed: int) -> FeatureSet:
    """Give each clip a copy that is moved as augmentation moved some clip of the sources."""
    own = shifts.where(corpus=sources.corpora).X
    moved = sources.X + own[np.random.default_rng(seed).integers(len(own), size=len(sources))]
    return concatenate([sources, replace(sources, blocks=dict.fromkeys(sources.blocks, moved))])
