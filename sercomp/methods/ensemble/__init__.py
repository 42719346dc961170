"""Ensemble feature selection with active learning (Abdelwahab and Busso 2017)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sercomp.errors import unknown_name
from sercomp.methods.base import Annotate, Target, checked_clips, checked_pool, checked_sources
from sercomp.methods.ensemble.feature_pool import PAPER_POOL, FeaturePool
from sercomp.methods.ensemble.voting import STRATEGIES, labelling_order
from sercomp.methods.splits import PerClip

#: The baseline, which labels nothing.
SOURCE = "source"


@dataclass(eq=False, repr=False)
class EnsembleSelection(ClassifierMixin, BaseEstimator):
    """Voting SVMs that are trained on the sources, on features chosen with a few labelled target clips.

    Args:
        strategy: How the clips to label are chosen: ``vote-entropy``, ``least-confidence`` or ``random``.
            ``source`` labels none, chooses the features on the sources, and has access ``none``.
        size: The number of members, and of features for each. None takes the paper's 40 by 40 from a pool of
            1,600 or more, and otherwise the paper's share of the pool: 20 by 20 from 768 features.
        n_filtered: The size of the pool, which holds the features most correlated with the sources' classes.
        beta: Each member maximises this F-score of its own class.
        disjoint: Whether a chosen feature leaves the pool.
        n_source_clips: The size of the sample on which features are chosen on the sources.
        random_state: Seeds the undersampling, that sample, and ties between clips to label.

    Attributes:
        committee_: The members. Member ``m`` favours class ``m % len(classes_)``.
        penalty_: The members' penalty, tuned on the sources.
        labelled_: The rows of ``X_target`` that were labelled.
        missing_classes_: The classes that no labelled clip has. Their members chose on the sources.
    """

    strategy: str = "vote-entropy"
    size: tuple[int, int] | None = None
    n_filtered: int = PAPER_POOL
    beta: float = 2.0
    disjoint: bool = True
    n_source_clips: int = 400
    random_state: int | None = 0

    @property
    def access(self) -> str:
        return "none" if self.strategy == SOURCE else "labelled"

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        X_target: Target = None,
        annotate: Annotate = None,
        budget: int = 100,
        corpus: PerClip = None,
        speaker: PerClip = None,
    ) -> Self:
        X, codes = checked_sources(self, X, y)
        settings, y = self.get_params(), self.classes_[codes]
        if settings.pop("strategy") == SOURCE:
            pool = FeaturePool(X, y, corpus, speaker, **settings)
            self.committee_, self.labelled_, labels = pool.source_ensemble, np.array([], int), y[:0]
        elif self.strategy not in STRATEGIES:
            raise unknown_name("strategy", self.strategy, (*STRATEGIES, SOURCE))
        else:
            X_target, annotate = checked_pool(X_target, annotate, budget)
            target, pool = checked_clips(self, X_target), FeaturePool(X, y, corpus, speaker, **settings)
            judge = None if self.strategy == "random" else pool.source_ensemble
            self.labelled_ = labelling_order(self.strategy, judge, target, self.random_state)[:budget]
            labels = annotate(self.labelled_)
            self.committee_ = pool.ensemble(target[self.labelled_], labels)
        self.penalty_, self.missing_classes_ = pool.penalty, np.setdiff1d(self.classes_, labels)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        X = checked_clips(self, X)
        return self.classes_[self.committee_.decide(X)]

    def get_support(self) -> np.ndarray:
        """Mark the features that any member uses."""
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.committee_.features)
