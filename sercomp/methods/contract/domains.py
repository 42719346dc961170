"""Run estimators that follow skada's convention: sources and target in one array, told apart by ``sample_domain``."""

from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from sercomp.errors import SercompError
from sercomp.methods.contract.searches import is_search
from sercomp.methods.splits import PerClip

#: skada's number for the target's domain, and for a hidden label.
_TARGET = -1


def takes_domains(estimator: Any) -> bool:
    """Whether this follows the convention as a whole: every step of a pipeline, or a search's splitter or scorer."""
    if isinstance(estimator, Pipeline):
        return all(takes_domains(step) for _, step in estimator.steps)
    if is_search(estimator):
        return takes_domains(estimator.cv) or takes_domains(estimator.scoring)
    is_skadas = any(kind.__module__.startswith("skada.") for kind in type(estimator).__mro__)
    return is_skadas or has_fit_parameter(estimator, "sample_domain")


class DomainAdapted(ClassifierMixin, BaseEstimator):
    """Fits such an estimator with the source corpora as domains 1, 2, ... It has no target labels to give."""

    access = "unlabelled"

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, X_target: np.ndarray | None = None) -> Self:
        if X_target is None:
            raise SercompError("A method that takes sample_domain needs unlabelled target clips as X_target.")
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.corpora_, domains = np.unique(np.zeros(len(y)) if corpus is None else corpus, return_inverse=True)
        target = np.full(len(X_target), _TARGET)
        with config_context(enable_metadata_routing=True):
            self.estimator_ = clone(self.estimator)
            self.estimator_.fit(
                np.vstack([X, X_target]), np.r_[codes, target], sample_domain=np.r_[domains + 1, target]
            )
        return self

    def predict(self, X: np.ndarray, corpus: PerClip = None) -> np.ndarray:
        """Answer for target clips or, when their ``corpus`` is given, for source clips."""
        fitted = getattr(self.estimator_, "best_estimator_", self.estimator_)
        domains = np.full(len(X), _TARGET) if corpus is None else self.corpora_.searchsorted(corpus) + 1
        offered = {"sample_domain": domains, "allow_source": corpus is not None}
        with config_context(enable_metadata_routing=True):
            asked = get_routing_for_object(fitted).consumes("predict", offered)
            codes = np.asarray(fitted.predict(X, **{name: offered[name] for name in asked}), int)
        if _TARGET in codes:
            raise SercompError("The method took the target's hidden labels, -1, for a class. Leave them out in fit.")
        return self.classes_[codes]
