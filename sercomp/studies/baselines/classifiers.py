"""Whether the choice of linear classifier, or of its penalty, matters on a new corpus."""

from collections.abc import Sequence

import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sercomp.evaluation.trial import intra_test_rows
from sercomp.evaluation.within import score
from sercomp.methods.hinge import HingeSVM
from sercomp.methods.linear.svm import PENALTIES, LeastSquaresSVM
from sercomp.studies.runner import Study
from sercomp.studies.tables import Tables

DEFAULT_RIDGE = make_pipeline(StandardScaler(), RidgeClassifier())


def penalty_curves(sources: Sequence[str], targets: Sequence[str]) -> pd.DataFrame:
    """UAR at fixed penalties, on held-out source speakers and on each target."""
    pooled, *unseen = (CLASSIFIERS.load(names, benchmark_only=False) for names in (sources, *targets))
    held = intra_test_rows(pooled, seed=0)
    training, tested = pooled.take(~held), {"source speakers": pooled.take(held)} | {t.corpora[0]: t for t in unseen}
    rows = []
    for penalty in (1e-4, 1e-3, *PENALTIES, 100.0):
        svm = LeastSquaresSVM(penalty).fit(training.X, training.y, training.column("corpus"))
        rows += [{"penalty": penalty, "tested_on": name, **score(c, svm.predict(c.X))} for name, c in tested.items()]
    return pd.DataFrame(rows)


def _tables(study: Study) -> Tables:
    evaluation = study.evaluate()
    yield study.name, evaluation.summary().drop(columns=["intra_uar", "gap"])
    yield f"{study.name}-paired", evaluation.compare("full")


CLASSIFIERS = Study(
    "classifiers",
    """Leave one corpus out with three linear classifiers on layer 6 of Whisper-small, training and testing on the
    benchmark clips. The least-squares and hinge SVMs get the same weights and the same seven penalties, chosen on
    left-out sources. Five seeds.""",
    _tables,
    methods={"full": "full", "hinge-svm": HingeSVM(), "default-ridge": DEFAULT_RIDGE},
    benchmark="both",
)
