"""The rules of the experiment, each shown to hold and to catch a method or a data set that breaks it."""

from contextlib import nullcontext
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from sercomp.errors import LeakError, SercompError
from sercomp.evaluation.metrics import uar
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.scenarios import SCENARIOS, Transfer
from sercomp.methods.contract import access_of
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.registry import METHODS, make_method
from sercomp.methods.selection.selectors import GeneralizationSelector

SOURCES = ["a", "b", "c"]


def run(features, methods, **options):
    return evaluate(SOURCES, "d", methods, features=features, **{"seeds": 1, "jobs": 1} | options)


def edited(features, rows, **columns):
    clips = features.clips.copy()
    for name, values in columns.items():
        clips.loc[rows, name] = values
    return replace(features, clips=clips)


def persons_of(features, X):
    """Know clips again by their first feature."""
    return set(features.column("person")[np.isin(features.X[:, 0], X[:, 0])])


class Spy(BaseEstimator):
    """Notes all that it is shown."""

    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.shown_ = {"X": X, "asked": []}
        self.seen.append(self.shown_)
        return self

    def predict(self, X):
        self.shown_["asked"].append(X)
        return np.full(len(X), "sad")


class LabellingSpy(Spy):
    access = "labelled"

    def __init__(self, extra=0):
        self.extra = extra

    def fit(self, X, y, X_target, annotate, budget):
        super().fit(X, y)
        self.shown_ |= {"pool": X_target, "labels": annotate(np.arange(budget + self.extra))}
        return self


@pytest.fixture(autouse=True)
def forget():
    Spy.seen.clear()


@pytest.mark.parametrize("method", [name for name in METHODS if access_of(make_method(name)) != "labelled"])
def test_permuting_the_targets_labels_changes_no_prediction(toy, method):
    # Classes clear enough for recommended-adapted to accept the target.
    clearer = np.random.default_rng(0).normal(2 * pd.get_dummies(toy.y).to_numpy(float)).astype("f4")
    toy = replace(toy, blocks=toy.blocks | {"clearer": clearer})
    target = toy.clips["corpus"] == "d"
    permuted = edited(toy, target, emotion=np.random.default_rng(0).permutation(toy.y[target]))
    runs = [run(features, method, measure_gap=False) for features in (toy, permuted)]
    assert not runs[0].results["note"].any(), "a method that declines to adapt proves nothing here"
    before, after = (evaluation.predictions for evaluation in runs)
    assert not before["emotion"].equals(after["emotion"])
    assert before["predicted"].nunique() > 1
    assert before["predicted"].equals(after["predicted"])


@pytest.mark.parametrize("method", ["full", "standard-ga", "generalization-ga"])
def test_without_access_the_other_target_clips_do_not_matter(toy, method):
    fewer = toy.take((toy.clips["corpus"] != "d") | (toy.clips["emotion"] == "sad"))
    whole, part = (run(features, method, measure_gap=False).predictions for features in (toy, fewer))
    both = part.merge(whole, on=["method", "id"])
    assert len(both) == len(part)
    assert both["predicted_x"].equals(both["predicted_y"])


def test_a_method_that_adapts_in_secret_is_caught(toy):
    class Secret(LeastSquaresSVM):
        def predict(self, X):
            return super().predict(scale(X))

    class Undeclared(Spy):
        def fit(self, X, y, X_target=None):
            return self

    with pytest.raises(LeakError, match="which clips accompany"):
        run(toy, {"secret": Secret()})
    with pytest.raises(LeakError, match="must set access"):
        run(toy, {"undeclared": Undeclared()})


def test_intra_speakers_are_new_and_the_final_model_has_all_source_speakers(toy):
    run(toy, {"spy": Spy()})
    final, intra = Spy.seen
    everyone = set(toy.where(corpus=SOURCES).column("person"))
    assert persons_of(toy, final["X"]) == everyone
    trained, tested = persons_of(toy, intra["X"]), persons_of(toy, intra["asked"][0])
    assert trained | tested == everyone
    assert len(tested) == 3
    assert not trained & tested


def test_sources_of_two_speakers_give_no_intra_score(toy):
    pairs = toy.take(toy.clips["speaker"].str[1:].astype(int) % 6 < 2)
    assert run(pairs, "full").results[["intra_uar", "gap"]].isna().all(axis=None)


def test_labelled_clips_come_from_speakers_who_are_not_tested(toy):
    evaluation = run(toy, {"spy": make_pipeline(LabellingSpy())}, budget=8, measure_gap=False)
    assert len(Spy.seen) == 2
    for shown in Spy.seen:
        assert not persons_of(toy, shown["pool"]) & persons_of(toy, shown["asked"][0])
        assert list(shown["labels"]) == [toy.y[toy.X[:, 0] == clip[0]][0] for clip in shown["pool"][:8]]
    assert len(evaluation.predictions) == 120
    assert set(evaluation.results["access"]) == set(evaluation.summary()["access"]) == {"labelled"}


def test_budgets_are_enforced(toy):
    with pytest.raises(LeakError, match="over its budget of 8"):
        run(toy, {"greedy": LabellingSpy(extra=1)}, budget=8)
    with pytest.raises(SercompError, match="larger than the pool"):
        run(toy, {"spy": LabellingSpy()}, budget=61)


def test_target_clips_pass_through_a_pipelines_earlier_steps(toy):
    run(toy, {"spy": make_pipeline(StandardScaler(), LabellingSpy())}, budget=8, measure_gap=False)
    one, other = Spy.seen
    np.testing.assert_allclose(np.sort(one["pool"], axis=0), np.sort(other["asked"][0], axis=0))


@pytest.mark.parametrize(("column", "message"), [("fingerprint", "recordings"), ("person", "speakers")])
def test_a_shared_recording_or_speaker_is_refused(toy, column, message):
    with pytest.raises(LeakError, match=f"shares 1 {message} with the source a"):
        run(edited(toy, len(toy) - 1, **{column: toy.clips[column][0]}), "full")


@pytest.mark.parametrize(("start", "end", "leaks"), [(1, 3, True), (np.nan, np.nan, True), (2, 4, False)])
def test_overlapping_cuts_of_one_file_are_refused(toy, start, end, leaks):
    clips = toy.clips.assign(path=toy.clips["id"] + ".wav", start=0.0, end=2.0)
    clips.loc[len(clips) - 1, ["path", "start", "end"]] = ["clip0.wav", start, end]
    with pytest.raises(LeakError, match=r"stretch of clip0\.wav") if leaks else nullcontext():
        run(replace(toy, clips=clips), "full")


def test_a_perfect_score_gets_no_interval(toy):
    telling = replace(toy, blocks={"labels": pd.get_dummies(toy.y).to_numpy("f4")})
    (scores,) = run(telling, "full").summary().itertuples()
    assert scores.uar == 1
    assert np.isnan(scores.low)


def test_duplicates_among_the_sources_train_once_or_never(toy):
    # Clips 0 and 124 are both angry; clips 1 and 126 disagree.
    evaluation = run(edited(toy, [124, 126], fingerprint=["clip0", "clip1"]), {"spy": Spy()})
    assert np.flatnonzero(~np.isin(toy.X[:360, 0], Spy.seen[0]["X"][:, 0])).tolist() == [1, 124, 126]
    assert any("duplicate" in note for note in evaluation.notes)


def test_every_selection_brings_a_random_subset_of_its_own_size(toy):
    sparse = make_pipeline(GeneralizationSelector((1, 1, 1), generations=10), LeastSquaresSVM())
    results = run(toy, {"sparse": sparse, "generalization-ga": "generalization-ga"}, seeds=2).results
    sizes = results.pivot(index="seed", columns="method", values="n_features")
    assert sizes["random-subset"].equals(sizes["generalization-ga"])
    assert sizes["random-subset:sparse"].equals(sizes["sparse"])
    assert (sizes["sparse"] < sizes["generalization-ga"]).all()


def test_every_baseline_ends_in_the_same_tuned_classifier():
    names = ["random-subset", "standard-ga", "generalization-ga", "generalization-pso"]
    assert all(make_method(name)[-1].get_params() == make_method("full").get_params() for name in names)
    assert len({(make_method(name)[0].population, make_method(name)[0].generations) for name in names[1:]}) == 1


def test_scores_follow_from_the_predictions_and_a_verdict_needs_five_seeds_and_speakers(toy):
    methods = {"full": "full", "constant": Spy()}
    evaluation = run(toy, methods, seeds=5)
    for row in evaluation.results.itertuples():
        clips = evaluation.predictions.query("method == @row.method and seed == @row.seed")
        assert row.uar == pytest.approx(uar(clips["emotion"], clips["predicted"]))
        assert row.gap == pytest.approx(row.intra_uar - row.uar)
    assert evaluation.compare("full")["verdict"].tolist() == ["worse"]
    assert run(toy, methods, seeds=4).compare("full")["verdict"].tolist() == ["too few seeds"]
    few = run(toy.take(np.arange(400)), methods, seeds=5)
    assert few.compare("full")["verdict"].tolist() == ["too few speakers"]
    assert few.summary()["note"].str.contains("too few speakers").all()


def test_a_target_that_lacks_a_class_is_scored_on_the_others(toy):
    evaluation = run(toy.take((toy.clips["corpus"] != "d") | (toy.clips["emotion"] != "happy")), {"constant": Spy()})
    assert evaluation.results["uar"].item() == pytest.approx(1 / 3)
    assert any("no happy clips" in note for note in evaluation.notes)


def test_processes_give_the_same_tables(toy):
    alone, together = (run(toy, "generalization-ga", seeds=2, jobs=jobs, resume=False) for jobs in (1, 2))
    pd.testing.assert_frame_equal(alone.results, together.results)


def test_scenarios_keep_targets_and_urdu_out_of_the_sources():
    for transfers in SCENARIOS.values():
        assert not any({"urdu", *targets} & set(sources) for sources, targets in transfers)
    assert len(SCENARIOS["benchmark"]) == 6


def test_a_scenario_leaves_out_any_target_that_it_cannot_have_and_says_so(toy, monkeypatch):
    monkeypatch.setitem(SCENARIOS, "mine", [Transfer(("a",), ("tess", "savee")), Transfer(("b",), ("urdu",))])
    evaluation = evaluate(
        methods="full", scenario="mine", features=edited(toy, toy.clips["corpus"] == "d", corpus="tess"), seeds=1
    )
    assert evaluation.results["target"].tolist() == ["tess"]
    assert [note.split(" was left out")[0] for note in evaluation.notes] == ["SAVEE", "URDU"]


def test_emotions_may_be_spelt_in_any_way_and_a_source_that_lacks_one_is_named(toy):
    lacking = toy.take((toy.clips["corpus"] != "b") | (toy.clips["emotion"] != "angry"))
    evaluation = run(lacking, "full", emotions=["anger", "happy", "sad"])
    assert set(evaluation.predictions["emotion"]) == {"angry", "happy", "sad"}
    assert evaluation.notes == ("The source b has no angry clips.",)
    with pytest.raises(SercompError, match="at least two emotions"):
        run(toy, "full", emotions="angry")


@pytest.mark.parametrize("access", ["none", "unlabelled", "labelled"])
@pytest.mark.parametrize(
    ("answer", "cause"),
    [(2, "predicts 2,"), ("neutrality", "predicts 'neutrality'"), (None, "predicts None"), (["sad"], "one label for")],
)
def test_predictions_that_are_not_labels_are_refused(toy, access, answer, cause):
    odd = type("Odd", (Spy,), {"access": access, "predict": lambda self, X: [answer] * len(X)})
    with pytest.raises(SercompError, match=cause):
        run(toy, {"odd": odd()}, budget=8, measure_gap=False)


def test_kept_models_made_the_predictions_even_when_the_trials_were_cached(toy):
    assert run(toy, "standard-ga", measure_gap=False).models == {}
    evaluation = run(toy, "standard-ga", measure_gap=False, keep_models=True)
    assert list(evaluation.models) == [("d", "standard-ga", 0), ("d", "random-subset", 0)]
    for (_, method, _), model in evaluation.models.items():
        predicted = evaluation.where(method=method).predictions["predicted"]
        assert model.predict(toy.where(corpus="d").X).tolist() == predicted.tolist()
