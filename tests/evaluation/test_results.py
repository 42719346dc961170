import pandas as pd
import pytest

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.results import Evaluation


@pytest.fixture
def run(toy):
    methods = {"full": "full", "copy": "full"}
    return evaluate(["a", "b"], ["c", "d"], methods, features=toy, seeds=2, jobs=1, measure_gap=False, keep_models=True)


def test_predictions_alone_give_the_same_scores(run):
    columns = ["target", "method", "access", "uar", "low", "high", "macro_f1"]
    pd.testing.assert_frame_equal(
        Evaluation.from_predictions(run.predictions).summary()[columns], run.summary()[columns]
    )
    with pytest.raises(SercompError, match="a value for speaker"):
        Evaluation.from_predictions(run.predictions.drop(columns="speaker"))
    with pytest.raises(SercompError, match="predicts 'ang'"):
        Evaluation.from_predictions(run.predictions.replace({"predicted": {"angry": "ang"}}))


def test_parts_join_into_the_whole_and_never_twice(run):
    parts = [run.where(method=method) for method in run.methods]
    assert set(parts[1].where(seed=1).models) == {("c", "copy", 1), ("d", "copy", 1)}
    whole = Evaluation.join(parts)
    pd.testing.assert_frame_equal(whole.summary(), run.summary())
    assert (whole.models, whole.settings) == (run.models, run.settings)
    with pytest.raises(SercompError, match="Two evaluations hold full on c"):
        Evaluation.join([run, parts[0]])


def test_a_comparison_needs_the_baseline_on_the_same_targets_clips_and_seeds(run):
    full, copy = (run.where(method=method).predictions for method in run.methods)

    def lead_over(baseline):
        return Evaluation.from_predictions(pd.concat([baseline, copy])).compare("full")["difference"].tolist()

    assert lead_over(full[::-1].drop(columns="id")) == [0, 0, 0]
    with pytest.raises(SercompError, match="not tested on d"):
        lead_over(full.query("target == 'c'"))
    for column in ("id", "speaker", "seed"):
        with pytest.raises(SercompError, match="same clips and seeds"):
            lead_over(full.assign(**{column: full[column] * 2}))
