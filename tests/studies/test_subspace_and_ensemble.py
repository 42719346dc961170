"""The studies share work between runs, outside `evaluate`. They must still predict exactly what it does."""

import joblib
import pandas as pd
import pytest

from sercomp.evaluation.protocol import evaluate
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.voting import STRATEGIES
from sercomp.methods.registry import make_method
from sercomp.studies.baselines.ensemble import BASELINE, budget_leads, budget_runs
from sercomp.studies.baselines.fstsl import compare_on
from sercomp.studies.tables import scores

CELL = ["method", "access", "seed", "id"]


def assert_same_predictions(ours, evaluation):
    both = evaluation.predictions.merge(ours, on=CELL)
    assert set(both["method"]) >= set(evaluation.methods) & set(ours["method"])
    assert list(both["predicted_x"]) == list(both["predicted_y"])


def test_budget_runs_match_evaluate(toy):
    with joblib.parallel_config("sequential"):
        runs = budget_runs(toy.where(corpus=list("abc")), [toy.where(corpus="d")], [10, 30], seeds=2)
    methods = {name: EnsembleSelection(name) for name in STRATEGIES} | {BASELINE: EnsembleSelection("source")}
    evaluation = evaluate(list("abc"), ["d"], methods, features=toy, seeds=2, budget=30, measure_gap=False, jobs=1)
    assert_same_predictions(runs[runs["budget"] != 10], evaluation)
    ours = budget_leads(runs).query("budget == 30 and baseline == @BASELINE").set_index("method")
    theirs = evaluation.compare(BASELINE).set_index("method").loc[list(STRATEGIES)]
    pd.testing.assert_frame_equal(ours[["difference", "low", "high"]], theirs[["difference", "low", "high"]])


def test_the_fstsl_comparison_matches_evaluate(toy):
    _, runs = compare_on((toy.where(corpus=list("abc")), toy.where(corpus="d")), {"fstsl": make_method("fstsl")})
    evaluation = evaluate(list("abc"), ["d"], ["fstsl"], features=toy, measure_gap=False, jobs=1)
    assert_same_predictions(runs, evaluation)
    assert list(scores(runs)["low"]) == pytest.approx(list(evaluation.summary()["low"]))
