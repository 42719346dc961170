"""Leave one corpus out with three linear classifiers on layer 6 of Whisper-small, training and testing on the
benchmark clips. The least-squares and hinge SVMs get the same weights and the same seven penalties, chosen on left-out
sources. None of the three depends on a seed, so each is run once.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from sercomp.evaluation.metrics import uar
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.scenarios import ACTED
from sercomp.evaluation.trial import intra_test_rows
from sercomp.evaluation.within import score
from sercomp.features.load import load_features
from sercomp.methods.gram import balanced_weights
from sercomp.methods.svm import PENALTIES, LeastSquaresSVM


def penalty_curves(sources: Sequence[str], targets: Sequence[str]) -> pd.DataFrame:
    """UAR at fixed penalties, on held-out source speakers and on each target."""
    pooled = load_features(sources)
    held = intra_test_rows(pooled, seed=0)
    training = pooled.take(~held)
    tested = {"source speakers": pooled.take(held)} | {(t := load_features(name)).corpora[0]: t for name in targets}
    rows = []
    for penalty in (1e-4, 1e-3, *PENALTIES, 100.0):
        svm = LeastSquaresSVM(penalty).fit(training.X, training.y, training.column("corpus"))
        rows += [{"penalty": penalty, "tested_on": name, **score(c, svm.predict(c.X))} for name, c in tested.items()]
    return pd.DataFrame(rows)


class HingeSVM(ClassifierMixin, BaseEstimator):
    """The ordinary linear SVM, weighted and tuned exactly as the least-squares one is."""

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray) -> Self:
        def left_out_uar(penalty: float) -> float:
            folds = (corpus == name for name in np.unique(corpus))
            return sum(uar(y[v], _hinge(X[~v], y[~v], corpus[~v], penalty).predict(X[v])) for v in folds)

        self.model_ = _hinge(X, y, corpus, max(PENALTIES[::-1], key=left_out_uar))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(X)


def _hinge(X: np.ndarray, y: np.ndarray, corpus: np.ndarray, penalty: float) -> Any:
    weights = balanced_weights(y, corpus)
    # LinearSVC penalises the intercept too; scaling it up leaves it nearly free.
    svm = LinearSVC(C=1 / (2 * penalty), loss="hinge", intercept_scaling=10, tol=1e-2, random_state=0)
    pipeline = make_pipeline(StandardScaler(), svm)
    return pipeline.fit(X, y, standardscaler__sample_weight=weights, linearsvc__sample_weight=weights)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    methods = {
        "full": "full",
        "hinge-svm": HingeSVM(),
        "default-ridge": make_pipeline(StandardScaler(), RidgeClassifier()),
    }
    features = load_features([*ACTED, "urdu"], benchmark_only=True)
    evaluation = evaluate(scenario="leave-one-out", methods=methods, features=features, seeds=1, measure_gap=False)
    yield "classifiers", evaluation.summary().drop(columns=["intra_uar", "gap"])
    yield "classifiers-paired", evaluation.compare("full").drop(columns="verdict")
