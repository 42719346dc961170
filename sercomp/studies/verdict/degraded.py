"""Features of speech that was made worse on purpose, with other sounds for training than for testing."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sercomp.audio.augment import Augmenter, add_noise, one_of, read_sounds, reverberate, telephone
from sercomp.corpora.locate import read_corpus
from sercomp.errors import SercompError
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.degraded import Degradation, degraded
from sercomp.features.featureset import FeatureSet
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.studies.runner import Study, benchmark_clips, sample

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


def recorded_sounds() -> Augmenter:
    """Holds all the noises and rooms."""
    return Augmenter(*([*first, *rest] for first, rest in map(_sounds, ("SERCOMP_NOISE", "SERCOMP_ROOMS"))))  # type: ignore[arg-type]


def unheard_sounds() -> Augmenter:
    """Holds the noises and rooms that `training_augmenter` never uses."""
    return Augmenter(_sounds("SERCOMP_NOISE")[1], _sounds("SERCOMP_ROOMS")[1])


def heard_through(features: FeatureSet, degradation: Degradation, description: Any) -> FeatureSet:
    """The same clips, heard through a degradation by the encoder that made their features."""
    assert features.encoder
    return replace(features, blocks=degraded(with_audio(features), features.encoder, degradation, description).blocks)


def with_audio(features: FeatureSet) -> pd.DataFrame:
    """The table of the same clips, with their files."""
    return features.clips[["corpus", "id"]].merge(pd.concat([read_corpus(name) for name in features.corpora]))


def conditions(clean: FeatureSet, sounds: Augmenter, snrs_db: Sequence[int]) -> dict[str, FeatureSet]:
    """The clips as they are, in noise, in a room and by telephone."""
    if not (sounds.noises and sounds.rooms):
        raise SercompError("This study needs recorded noises and rooms. Set SERCOMP_NOISE and SERCOMP_ROOMS.")

    def in_noise(snr_db: float, speech: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return add_noise(speech, one_of(sounds.noises, rng), snr_db, rng)

    degradations: dict[str, Degradation] = {
        **{f"{snr_db} dB": partial(in_noise, snr_db) for snr_db in snrs_db},
        "room": lambda speech, rng: reverberate(speech, one_of(sounds.rooms, rng)),
        "telephone": lambda speech, _: telephone(speech),
    }
    heard = {name: heard_through(clean, how, [name, sounds.describe()]) for name, how in degradations.items()}
    return {"clean": clean} | heard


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
    heard = heard_through(clean, augmenter, augmenter.describe())
    return AugmentedSVM(heard.X - clean.X, clean.column("corpus"))
