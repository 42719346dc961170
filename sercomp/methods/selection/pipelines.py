"""The paper's pipeline and its baselines. All end in the same self-tuning SVM."""

from typing import Any

from sklearn.pipeline import Pipeline

from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.selection.selectors import GeneralizationSelector, RandomSelector


def select_then_classify(selector: Any) -> Pipeline:
    return Pipeline([("select", selector), ("svm", LeastSquaresSVM())])


def random_subset(n_features: int | None = None) -> Pipeline:
    return select_then_classify(RandomSelector(n_features))


def search_then_classify(**settings: Any) -> Pipeline:
    return select_then_classify(GeneralizationSelector(**settings))
