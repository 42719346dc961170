"""Feature selectors: the paper's generalization-aware search, the standard one, and the random control."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.errors import SercompError, unknown_name
from sercomp.methods.base import FLOATS
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.selection.fitness import Fitness, GramScorer, RefitScorer
from sercomp.methods.selection.search import SEARCHES
from sercomp.methods.splits import PerClip, validation_folds


class MaskSelector(SelectorMixin, BaseEstimator):
    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


@dataclass(eq=False, repr=False)
class GeneralizationSelector(MaskSelector):
    """Search for the features whose UAR is high and even across the source corpora.

    Args:
        weights: ``w1``, ``w2`` and ``w3``: for the mean UAR, its variance and the share of features kept.
        validation: ``speakers`` scores on held-out speakers of each corpus, and ``corpora`` on each corpus
            with a classifier that never saw it. ``pooled`` is standard selection: accuracy on one set.
        search: ``ga`` or ``pso``.
        population: Masks in each generation.
        generations: Generations after the first.
        initial_share: The share of features that the first masks keep.
        classifier: Any scikit-learn classifier, refitted for every mask. None takes the fast least-squares SVM.
        penalty: The fast SVM's penalty. None tunes it on the sources with all features.
        random_state: Seeds the validation speakers and the search.

    Attributes:
        support_: The chosen mask.
        history_: A `Generation` for each step of the search.
    """

    weights: tuple[float, float, float] = (1.0, 1.0, 0.02)
    validation: str = "speakers"
    search: str = "ga"
    population: int = 40
    generations: int = 40
    initial_share: float = 0.5
    classifier: Any = None
    penalty: float | None = None
    random_state: int | None = 0

    def fit(
        self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, speaker: PerClip = None, tuned_on: PerClip = None
    ) -> Self:
        X, y = validate_data(self, X, y, dtype=FLOATS)
        if self.search not in SEARCHES:
            raise unknown_name("search", self.search, SEARCHES)
        if self.population < 2 or self.generations < 0:
            raise SercompError("A search needs a population of at least 2 and no negative generations.")
        fitness = self.fitness(X, y, corpus, speaker, tuned_on)
        rng = np.random.default_rng(self.random_state).spawn(1)[0]
        first = rng.random((self.population, X.shape[1])) < self.initial_share
        first[np.arange(self.population), rng.integers(X.shape[1], size=self.population)] = True
        # The systems are too small for threads to pay; whole runs go in parallel instead.
        with one_thread():
            self.history_ = list(SEARCHES[self.search](fitness, first, self.generations, rng))
        self.support_ = self.history_[-1].mask
        return self

    def fitness(
        self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, speaker: PerClip = None, tuned_on: PerClip = None
    ) -> Fitness:
        """The function that `fit` maximises on these clips. Call it on a masks-by-features array."""
        rng = np.random.default_rng(self.random_state)
        folds = validation_folds(self.validation, y, speaker, corpus, rng, tuned_on=tuned_on)
        across_corpora = self.validation != "pooled"
        if across_corpora and sum(len(fold.validation_sets) for fold in folds) < 2:
            raise SercompError(
                "The generalization-aware fitness compares corpora, so it needs at least two sources with "
                "speakers to validate on. Add a source, or use standard-ga."
            )
        if self.classifier is not None:
            scorer = RefitScorer(X, y, folds, corpus, across_corpora, classifier=self.classifier, speaker=speaker)
            return Fitness(scorer, self.weights)
        svm = LeastSquaresSVM(random_state=self.random_state)
        penalty = svm.fit(X, y, corpus, speaker).penalty_ if self.penalty is None else self.penalty
        return Fitness(GramScorer(X, y, folds, corpus, across_corpora, penalty), self.weights)


@dataclass(eq=False, repr=False)
class RandomSelector(MaskSelector):
    """Keep ``n_features`` features at random, or half of them. A selection that cannot beat this found nothing."""

    n_features: int | None = None
    random_state: int | None = 0

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        n_given = validate_data(self, X).shape[1]
        n_kept = max(n_given // 2, 1) if self.n_features is None else self.n_features
        if not 1 <= n_kept <= n_given:
            raise SercompError(f"Cannot keep {n_kept} of {n_given} features.")
        self.support_ = np.random.default_rng(self.random_state).permutation(n_given) < n_kept
        return self
