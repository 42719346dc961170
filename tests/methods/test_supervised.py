import pickle

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from sercomp import SercompError, evaluate
from sercomp.evaluation.guards import Annotator
from sercomp.methods.cfs import CorrelationSelector
from sercomp.methods.hinge import HingeSVM
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.supervised import AdaptiveSVM, IncrementalSVM
from sercomp.methods.synthetic import make_corpora

both = pytest.mark.parametrize("scheme", [AdaptiveSVM, IncrementalSVM])


@pytest.fixture(scope="module")
def shift():
    """A source SVM, its clips, and a target whose specific features mislead it."""
    data = make_corpora(n_corpora=2, n_speakers=4, clips_per_speaker=80, n_invariant=6, n_specific=8, n_noise=6)
    home = data.corpus == 0
    source = HingeSVM(0.1, tolerance=1e-6).fit(data.X[home], data.y[home])
    return source, data.X[home], data.y[home], data.X[~home], data.y[~home]


def liblinear(clips, signs, costs):
    svm = LinearSVC(loss="hinge", fit_intercept=False, tol=1e-8, max_iter=10**6, random_state=0)
    return svm.fit(clips[costs > 0], signs[costs > 0], sample_weight=costs[costs > 0]).coef_[0]


def test_the_source_svm_is_liblinears_to_1e_3_and_its_support_vectors_alone_give_it_again(shift):
    source, X, y, *_ = shift
    clips, signs, weights = source.support_
    assert len(clips) < len(X)
    for k, boundary in enumerate(source.boundaries_):
        whole = liblinear(source.embed(X), np.where(y == k, 1, -1), balanced_weights(y) / 0.1)
        assert boundary == pytest.approx(whole, abs=1e-3)
        assert boundary == pytest.approx(liblinear(clips, signs[:, k], weights[:, k] / 0.1), abs=1e-3)


def test_the_penalty_is_the_one_that_refitting_without_each_corpus_finds_best():
    data = make_corpora(n_corpora=4, n_speakers=2, n_invariant=10, n_specific=0, n_noise=0)
    # Only a weak penalty can cancel this shared noise.
    noise = np.random.default_rng(0).normal(0, 10, (len(data.y), 1))
    X = np.hstack([data.X + noise, noise])

    def left_out(penalty):
        sides = [data.corpus == group for group in range(4)]
        return np.mean([HingeSVM(penalty).fit(X[~s], data.y[~s]).score(X[s], data.y[s]) for s in sides])

    assert left_out(1e-3) > left_out(10) + 0.1
    assert HingeSVM((1e-3, 10, 100)).fit(X, data.y, data.corpus).penalty_ == 1e-3


def test_as_the_weight_vanishes_the_adaptive_svm_is_the_source_model_to_1e_6(shift):
    source, _, _, X, y = shift
    adapted = AdaptiveSVM(weight=1e-10).adapt(source, X[:40], y[:40])
    assert adapted.decision_function(X) == pytest.approx(source.decision_function(X), abs=1e-6)


def test_from_a_zero_model_the_adaptive_svm_is_liblinears_to_1e_3(shift):
    source, _, _, X, y = shift
    blank = pickle.loads(pickle.dumps(source))
    blank.boundaries_[:] = 0
    adapted = AdaptiveSVM(weight=2, tolerance=1e-6).adapt(blank, X[:40], y[:40])
    expected = [liblinear(source.embed(X[:40]), y[:40] == k, np.full(40, 2 / 40 / 0.1)) for k in range(4)]
    assert adapted.boundaries_ == pytest.approx(np.array(expected), abs=1e-3)


def test_the_incremental_svm_is_within_2_percent_of_liblinears_objective_on_old_support_and_new_clips(shift):
    source, _, _, X, y = shift
    adapted = IncrementalSVM().adapt(source, X[:40], y[:40])
    clips = np.vstack([source.support_.clips, source.embed(X[:40])])
    for k, boundary in enumerate(adapted.boundaries_):
        signs = np.append(source.support_.signs[:, k], np.where(y[:40] == k, 1, -1))
        costs = np.append(source.support_.weights[:, k], np.full(40, 1 / 40)) / 0.1
        found, best, unmoved = (
            w @ w / 2 + costs @ np.maximum(1 - signs * (clips @ w), 0)
            for w in (boundary, liblinear(clips, signs, costs), source.boundaries_[k])
        )
        assert found < 1.02 * best < unmoved


@both
def test_labels_repair_a_synthetic_shift_and_leave_the_source_model_alone(scheme, shift):
    source, _, _, X, y = shift
    before = source.decision_function(X)
    first = scheme().adapt(source, X[:12], y[:12])
    second = scheme().adapt(first, X[12:80], y[12:80])
    unadapted, once, twice = (model.score(X[80:], y[80:]) for model in (source, first, second))
    assert unadapted + 0.1 < once < twice
    assert np.array_equal(source.decision_function(X), before)


@both
def test_a_class_that_the_labels_lack_keeps_its_boundary(scheme, shift):
    source, _, _, X, y = shift
    adapted = scheme().adapt(source, X[y != 3][:30], y[y != 3][:30])
    assert adapted.missing_classes_.tolist() == [3]
    assert (adapted.boundaries_ != source.boundaries_).any(axis=1).tolist() == [True, True, True, False]


@both
def test_labels_of_one_class_change_nothing(scheme, shift):
    source, _, _, X, y = shift
    assert np.array_equal(scheme().adapt(source, X[y == 0], y[y == 0]).boundaries_, source.boundaries_)


@both
def test_clips_of_a_class_that_the_sources_lack_are_left_out(scheme, shift):
    source, _, _, X, y = shift
    with_strangers = scheme().adapt(source, X[:30], np.append(y[:20], [9] * 10))
    assert np.array_equal(with_strangers.boundaries_, scheme().adapt(source, X[:20], y[:20]).boundaries_)
    with pytest.raises(SercompError, match="No labelled clip is of a class that the sources have"):
        scheme().adapt(source, X[:5], np.full(5, 9))


@both
@pytest.mark.parametrize(
    ("settings", "budget", "message"),
    [
        ({}, 321, "budget of 321 labels is larger than the pool of 320"),
        ({}, 0, "at least 1 label"),
        ({"weight": 0}, 10, "weight of the labelled clips must be above 0"),
        ({"penalty": 0}, 10, "penalty must be above 0"),
    ],
)
def test_mistakes_are_refused_by_name(scheme, shift, settings, budget, message):
    _, X, y, X_target, y_target = shift
    with pytest.raises(SercompError, match=message):
        scheme(**settings).fit(X, y, X_target=X_target, annotate=Annotator(y_target, budget), budget=budget)


@both
def test_it_spends_exactly_its_budget_and_repeats_with_its_seed(scheme, shift):
    _, X, y, X_target, y_target = shift
    asked = []

    def annotate(rows):
        asked.append(set(rows))
        return y_target[rows]

    fits = [scheme(1, random_state=s).fit(X, y, X_target=X_target, annotate=annotate, budget=25) for s in (0, 0, 1)]
    assert len(asked[0]) == 25
    assert asked[0] == asked[1] != asked[2]
    assert np.array_equal(fits[0].boundaries_, fits[1].boundaries_)


def test_both_run_through_the_protocol_alone_and_after_selection(toy):
    methods = {name: name for name in ("full", "adaptive-svm", "incremental-svm")}
    methods["cfs"] = make_pipeline(CorrelationSelector(10), AdaptiveSVM())
    results = evaluate(["a", "b"], ["c"], methods, features=toy, seeds=1, budget=40, jobs=1).results.set_index("method")
    adapted = results.loc[["adaptive-svm", "incremental-svm", "cfs"]]
    assert (adapted["access"] == "labelled").all()
    assert (adapted["uar"] > results.loc["full", "uar"]).all()
    assert adapted["n_features"].tolist() == [16, 16, 10]


@pytest.mark.parametrize("estimator", [HingeSVM(0.01), AdaptiveSVM(0.01), IncrementalSVM(0.01)], ids=repr)
def test_scikit_learns_conventions(estimator):
    check_estimator(estimator, on_skip=None)
