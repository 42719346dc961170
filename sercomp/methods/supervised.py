"""Supervised adaptation (Abdelwahab and Busso 2015): correct a source SVM with a few labelled target clips."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.errors import SercompError
from sercomp.methods.base import Annotate, Target, checked_pool
from sercomp.methods.hinge import HingeSVM, Support
from sercomp.methods.hinge.solvers import dual_descent, pegasos
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.splits import PerClip

_INHERITED = ("classes_", "n_features_in_", "penalty_", "scaler_", "support_")
_STAGES = 40


@dataclass(eq=False, repr=False)
class _AdaptedSVM(HingeSVM):
    """What both schemes share: the source model, the choice of clips, and the weight of their labels."""

    access = "labelled"

    weight: float = 1.0

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        corpus: PerClip = None,
        speaker: PerClip = None,
        X_target: Target = None,
        annotate: Annotate = None,
        budget: int = 100,
    ) -> Self:
        """Train on the sources, then label ``budget`` random rows of ``X_target``, if given, and adapt to them."""
        if X_target is None and annotate is None:
            return super().fit(X, y, corpus, speaker)
        X_target, annotate = checked_pool(X_target, annotate, budget)
        rows = np.random.default_rng(self.random_state).permutation(len(X_target))[:budget]
        return self.adapt(super().fit(X, y, corpus, speaker), np.asarray(X_target)[rows], annotate(rows))

    def adapt(self, old: HingeSVM, X: np.ndarray, y: np.ndarray) -> Self:
        """Become the fitted SVM ``old``, corrected by labelled target clips. ``old`` may itself be an adapted one.

        A boundary moves only if the clips lie on both of its sides: labels that all say "not sad" would push
        sadness out of the whole target. ``missing_classes_`` names the classes that the clips lack.
        Clips of a class that the sources lack are left out.
        """
        check_is_fitted(old)
        if not self.weight > 0:
            raise SercompError(f"The weight of the labelled clips must be above 0, not {self.weight}.")
        X, y = validate_data(old, X, y, reset=False)
        known = np.isin(y, old.classes_)
        if not known.any():
            names = ", ".join(map(str, old.classes_))
            raise SercompError(f"No labelled clip is of a class that the sources have. Label some of: {names}.")
        X, y = X[known], y[known]
        for name in _INHERITED:
            setattr(self, name, getattr(old, name))
        self.boundaries_, self.missing_classes_ = old.boundaries_.copy(), np.setdiff1d(old.classes_, y)
        signs = self.signs_of(y)
        two_sided = np.ptp(signs, axis=0) > 0
        new = Support(self.embed(X), signs, self.weight * balanced_weights(y)[:, None] * two_sided)
        self._move(new, np.flatnonzero(two_sided))
        return self

    @abstractmethod
    def _move(self, new: Support, boundaries: np.ndarray) -> None:
        """Correct these rows of ``boundaries_`` in place."""


class AdaptiveSVM(_AdaptedSVM):
    """Add to the source SVM the smallest correction that separates the labelled target clips.

    Args:
        penalty: As for `HingeSVM`. The correction is penalised as the source model was.
        weight: What the labelled clips weigh together, where the source clips weighed 1. Near 0, nothing moves.
        random_state: Seeds the choice of clips to label.
    """

    def _move(self, new: Support, boundaries: np.ndarray) -> None:
        for k in boundaries:
            old_scores, costs = new.clips @ self.boundaries_[k], new.weights[:, k] / self.penalty_
            self.boundaries_[k] += dual_descent(new.clips, new.signs[:, k], costs, old_scores, self.tolerance)[0]


@dataclass(eq=False, repr=False)
class IncrementalSVM(_AdaptedSVM):
    """Go on training the source SVM by Pegasos, on its support vectors and the labelled target clips.

    Args:
        penalty: As for `HingeSVM`.
        weight: What the labelled clips weigh together, where the source clips weighed 1. The poster draws all
            clips alike, which is the number of labelled clips over the number of source clips.
        steps: Pegasos steps for each boundary. The source model counts as a tenth as many, already taken.
        random_state: Seeds the choice of clips to label, and the steps.
    """

    steps: int = 100_000

    def _move(self, new: Support, boundaries: np.ndarray) -> None:
        if self.steps < _STAGES:
            raise SercompError(f"Pegasos needs at least {_STAGES} steps, not {self.steps}.")
        rng = np.random.default_rng(self.random_state)
        clips, signs, weights = map(np.concatenate, zip(self.support_, new, strict=True))
        for k in boundaries:
            total = weights[:, k].sum()
            visits = rng.permutation(np.arange(len(clips)).repeat(rng.multinomial(self.steps, weights[:, k] / total)))
            path, step = [self.boundaries_[k]], 1 + self.steps // 10
            for stage in np.array_split(visits, _STAGES):
                path.append(pegasos(path[-1], clips, signs[:, k], stage, self.penalty_ / total, step))
                step += len(stage)
            # Under a weak penalty each step is large, and the average is nearer the optimum than the last.
            self.boundaries_[k] = np.mean(path[-_STAGES // 2 :], axis=0)
        self.support_ = Support(clips, signs, weights)
