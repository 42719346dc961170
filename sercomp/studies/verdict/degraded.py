"""Features of speech that was made worse on purpose, with other sounds for training than for testing."""

import os
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sercomp.audio.augment import Augmenter, read_sounds
from sercomp.audio.speech import set_level
from sercomp.corpora.locate import read_corpus
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import Encoder, EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.featureset import FeatureSet
from sercomp.features.registry import open_encoder
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.studies.runner import Study, benchmark_clips, sample

Degradation = Callable[[np.ndarray, np.random.Generator], np.ndarray]
AUGMENTED = "recommended-augmented"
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
    """An encoder behind a degradation, which each clip seeds with its own samples."""

    def __init__(self, encoder: EncoderChoice | str, degrade: Degradation, description: Any) -> None:
        self._encoder, self._degrade = open_encoder(EncoderChoice.of(encoder)), degrade
        self.blocks, self.identity = self._encoder.blocks, self._encoder.identity | {"degraded": description}

    def encode(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        return self._encoder.encode(set_level(self._degrade(speech, np.random.default_rng(zlib.crc32(speech.data)))))


def degraded(features: FeatureSet, encoder: EncoderChoice | str, degrade: Degradation, description: Any) -> FeatureSet:
    """The same clips, heard through ``degrade``. The ``description`` keys the cache, so it must hold every setting."""
    files = pd.concat([read_corpus(name) for name in features.corpora])
    heard = extract(features.clips[["corpus", "id"]].merge(files), _Degraded(encoder, degrade, description))
    return replace(features, blocks=heard.blocks)


class AugmentedSVM(BaseEstimator):
    """The plain recipe, with a copy of each clip that is moved by one of the ``shifts`` of the source corpora."""

    def __init__(self, shifts: np.ndarray, shifted_corpus: np.ndarray, random_state: int | None = 0) -> None:
        self.shifts = shifts
        self.shifted_corpus = shifted_corpus
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray) -> Self:
        own = self.shifts[np.isin(self.shifted_corpus, corpus)]
        moved = X + own[np.random.default_rng(self.random_state).integers(len(own), size=len(X))]
        self.svm_ = LeastSquaresSVM().fit(np.vstack([X, moved]), np.tile(y, 2), np.tile(corpus, 2))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.predict(X)


def augmented_svm(study: Study) -> AugmentedSVM:
    """Its shifts are how far the training augmenter moves the features of a sample of each acted corpus."""
    clean, augmenter = (
        sample(benchmark_clips(study.features.where(corpus=ACTED)), AUGMENTED_CLIPS),
        training_augmenter(),
    )
    heard = degraded(clean, study.encoder, augmenter, augmenter.describe())
    return AugmentedSVM(heard.X - clean.X, clean.column("corpus"))
