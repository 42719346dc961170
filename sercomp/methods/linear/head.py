"""A fitted method as one linear map from features to class scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

_PROBES_AT_ONCE = 512
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Head:
    """Features-by-classes weights, intercepts, and the temperature that turns scores into probabilities."""

    weights: np.ndarray
    intercepts: np.ndarray
    temperature: float = 1.0

    def scores(self, X: np.ndarray) -> np.ndarray:
        return X @ self.weights + self.intercepts

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """One temperature serves all classes, so the likeliest class is always the one with the top score."""
        return special.softmax(self.scores(X) / self.temperature, axis=1)


def linear_head(fitted: Any, X: np.ndarray) -> Head | None:
    """The head that answers as a fitted classifier does on its training clips, or None when it is not linear.

    The weights are read off by moving one feature at a time, so any chain of scalers, selectors, projections
    and a linear classifier folds into one matrix, whoever wrote its steps.
    """
    centre, deviation = X.mean(axis=0, dtype=float), X.std(axis=0, dtype=float)
    step = np.where(deviation > 0, deviation, 1.0)
    at_centre, slopes = _class_scores(fitted, centre[None].copy()), []
    for first in range(0, len(step), _PROBES_AT_ONCE):
        moves = np.eye(min(_PROBES_AT_ONCE, len(step) - first), len(step), first) * step
        slopes.append(_class_scores(fitted, centre + moves) - at_centre)
    weights = np.vstack(slopes) / step[:, None]
    head = Head(weights, at_centre[0] - centre @ weights)

    # Copies, because a method may scale its input in place.
    scores, predicted = _class_scores(fitted, X.astype(float)), fitted.predict(X.astype(float))
    is_linear = np.abs(head.scores(X) - scores).max() <= _TOLERANCE * scores.std()
    follows_scores = np.array_equal(np.unique(fitted.classes_)[scores.argmax(axis=1)], predicted)
    return head if is_linear and follows_scores else None


def _class_scores(fitted: Any, X: np.ndarray) -> np.ndarray:
    scores = np.asarray(fitted.decision_function(X), float)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
