"""Run scikit-learn's searches, and its other estimators with a ``cv``, with speakers kept apart."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline

from sercomp.methods.splits import PerClip

#: Fits an estimator on some rows of the clips, whose numbers come last, and returns it.
FitRows = Callable[[Any, np.ndarray, np.ndarray, np.ndarray], Any]


def is_search(estimator: Any) -> bool:
    return isinstance(estimator, BaseSearchCV)


def searched_estimators(search: Any) -> list[Any]:
    """The estimator that a search tunes, and those that its grid would swap in."""
    grids = getattr(search, "param_grid", getattr(search, "param_distributions", []))
    choices = [values for grid in ([grids] if isinstance(grids, dict) else grids) for values in grid.values()]
    swapped = [value for values in choices if isinstance(values, Iterable) for value in values]
    return [search.estimator, *(value for value in swapped if hasattr(value, "fit"))]


@contextmanager
def speakers_apart(step: Any, X: np.ndarray, y: np.ndarray, speaker: PerClip) -> Iterator[None]:
    """For one fit, give a step's ``cv`` the speakers as groups. A number of folds, or the default, splits by them."""
    is_known = is_search(step) or type(step).__module__.startswith("sklearn.")
    if speaker is None or not is_known or not hasattr(step, "cv"):
        yield
        return
    given = splitter = step.cv
    if (given is None or isinstance(given, Integral)) and (n_speakers := len(set(speaker))) > 1:
        splitter = StratifiedGroupKFold(min(check_cv(given).get_n_splits(), n_speakers))
    if hasattr(splitter, "get_n_splits"):
        step.cv = list(splitter.split(X, y, speaker))
    try:
        yield
    finally:
        step.cv = given


class _Candidate(Pipeline):
    """Stands in for a search's estimator, so that each fit learns which rows it was given."""

    def set_params(self, **params: Any) -> Self:
        self[0].set_params(**params)
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self[0].get_params() if deep else super().get_params(deep=False)

    def fit(self, X: np.ndarray, y: np.ndarray, rows: np.ndarray, fit_rows: FitRows) -> Self:
        self.steps = [("method", fit_rows(self[0], X, y, rows))]
        return self


def fit_search(search: Any, X: np.ndarray, y: np.ndarray, fit_rows: FitRows) -> Any:
    """Fit a search, with every fit of a candidate made by ``fit_rows``."""
    estimator = search.estimator
    search.estimator = _Candidate([("method", estimator)])
    try:
        search.fit(X, y, rows=np.arange(len(y)), fit_rows=fit_rows)
    finally:
        search.estimator = estimator
    if search.refit:
        search.best_estimator_ = search.best_estimator_[0]
    return search
