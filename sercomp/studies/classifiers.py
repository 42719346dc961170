"""Leave one corpus out with three linear classifiers on layer 6 of Whisper-small, training and testing on the
benchmark clips. The least-squares and hinge SVMs get the same weights and the same seven penalties, chosen on left-out
sources. Five seeds.
"""

from collections.abc import Iterator, Sequence

import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.scenarios import ACTED
from sercomp.evaluation.trial import intra_test_rows
from sercomp.evaluation.within import score
from sercomp.features.load import load_features
from sercomp.methods.hinge import HingeSVM
from sercomp.methods.linear.svm import PENALTIES, LeastSquaresSVM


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


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    methods = {
        "full": "full",
        "hinge-svm": HingeSVM(),
        "default-ridge": make_pipeline(StandardScaler(), RidgeClassifier()),
    }
    features = load_features([*ACTED, "urdu"], benchmark_only=True)
    evaluation = evaluate(scenario="leave-one-out", methods=methods, features=features, measure_gap=False)
    yield "classifiers", evaluation.summary().drop(columns=["intra_uar", "gap"])
    yield "classifiers-paired", evaluation.compare("full")
