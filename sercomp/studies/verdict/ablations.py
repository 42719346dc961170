"""Variations on the paper's selection, each of which removes one excuse for its result."""

from collections.abc import Iterator
from itertools import product
from typing import Self

import numpy as np
from sklearn.utils.validation import validate_data

from sercomp.evaluation.metrics import uar
from sercomp.methods.contract import fit_with, seeded
from sercomp.methods.selection.pipelines import select_then_classify
from sercomp.methods.selection.selectors import GeneralizationSelector, MaskSelector
from sercomp.methods.splits import tune

#: Only the weights' ratios matter, so w1 stays at 1.
WEIGHTS = tuple(product((1.0,), (0.0, 1.0, 10.0), (0.0, 0.02, 0.2)))


class WeightSweep(MaskSelector):
    """The search, at the fitness weights whose whole pipeline does best on left-out source corpora."""

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, speaker: np.ndarray) -> Self:
        X, y = validate_data(self, X, y)

        def scores(train: np.ndarray, held: np.ndarray) -> Iterator[float]:
            for weights in WEIGHTS:
                pipeline = select_then_classify(GeneralizationSelector(weights, random_state=self.random_state))
                fit_with(pipeline, X[train], y[train], corpus=corpus[train], speaker=speaker[train])
                yield uar(y[held], pipeline.predict(X[held]))

        best, self.source_uar_ = tune(WEIGHTS, scores, y, speaker, corpus, self.random_state)
        selector = GeneralizationSelector(best, random_state=self.random_state)
        self.support_ = selector.fit(X, y, corpus, speaker).support_
        return self


class Consensus(MaskSelector):
    """The features that most of several searches keep, each search with its own validation speakers."""

    def __init__(self, runs: int = 9, random_state: int | None = 0) -> None:
        self.runs = runs
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, speaker: np.ndarray) -> Self:
        X, y = validate_data(self, X, y)
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=self.runs)
        masks = [seeded(GeneralizationSelector(), seed).fit(X, y, corpus, speaker).support_ for seed in seeds]
        self.support_ = np.mean(masks, axis=0) > 0.5
        return self


class BlockSelector(MaskSelector):
    """The fittest of all sets of whole blocks, which have these ``widths`` and lie side by side."""

    def __init__(self, widths: tuple[int, ...], random_state: int | None = 0) -> None:
        self.widths = widths
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, speaker: np.ndarray) -> Self:
        X, y = validate_data(self, X, y)
        masks = np.repeat(list(product((True, False), repeat=len(self.widths))), self.widths, axis=1)
        fitness = GeneralizationSelector(random_state=self.random_state).fitness(X, y, corpus, speaker)
        self.support_ = masks[fitness(masks).argmax()]
        return self
