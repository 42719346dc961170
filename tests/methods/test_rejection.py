import subprocess
import sys

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from sercomp import SercompError, evaluate
from sercomp.methods.rejection import (
    RejectOption,
    confidence_of,
    coverage_curve,
    f1_threshold,
    reject_option,
    risk_bound,
    sgr_threshold,
)
from sercomp.methods.soft_network import SoftLabelNetwork
from sercomp.methods.synthetic import make_corpora


def test_the_two_criteria_can_rank_clips_differently():
    probabilities = [[0.45, 0.5, 0.05, 0], [0.2, 0.2, 0.2, 0.4]]
    assert confidence_of(probabilities) == pytest.approx([0.5, 0.4])
    assert confidence_of(probabilities, "margin") == pytest.approx([0.05, 0.2])


def test_the_bound_has_its_known_values():
    assert risk_bound(10, 100, 0.001) == pytest.approx(0.224670, abs=1e-6)
    assert risk_bound(0, 50, 0.01) == pytest.approx(1 - 0.01 ** (1 / 50), abs=1e-12)
    assert risk_bound(7, 7, 0.01) == 1


@pytest.mark.parametrize(("errors", "accepted", "delta"), [(0, 1, 0.5), (3, 20, 0.05), (150, 2000, 1e-5)])
def test_the_bound_inverts_the_binomial_tail_to_1e_9(errors, accepted, delta):
    root = optimize.brentq(lambda rate: stats.binom.cdf(errors, accepted, rate) - delta, 0, 1)
    assert risk_bound(errors, accepted, delta) == pytest.approx(root, abs=1e-9)


@pytest.mark.parametrize("levels", [3, 10, 10_000], ids="{} levels".format)
@pytest.mark.parametrize("risk", [0.12, 0.2])
def test_in_simulation_sgr_exceeds_its_risk_no_more_often_than_delta(levels, risk):
    """Few levels make heavy ties. The same threshold without the bound must fail, or this test could not."""
    rng, delta, repeats = np.random.default_rng(0), 0.1, 400
    error_rate = np.linspace(0.5, 0.02, levels)
    true_risk = np.cumsum(error_rate[::-1])[::-1] / np.arange(levels, 0, -1)
    exceeded = attained = exceeded_without_bound = 0
    for _ in range(repeats):
        level = rng.integers(levels, size=1500)
        wrong = rng.random(1500) < error_rate[level]
        threshold = sgr_threshold(level, wrong, risk, delta)
        if threshold.attainable:
            accepted = threshold.accepts(level)
            assert (threshold.coverage, threshold.risk) == (accepted.mean(), wrong[accepted].mean())
            assert threshold.risk < threshold.bound < risk
            attained += 1
            exceeded += true_risk[int(threshold.value)] > risk
        curve = coverage_curve(level, np.zeros(1500, bool), wrong)
        exceeded_without_bound += true_risk[int(curve.threshold[curve.risk <= risk].min())] > risk
    assert exceeded <= delta * repeats
    assert attained > repeats / 2
    assert levels < 100 or exceeded_without_bound > 3 * delta * repeats


def test_a_risk_below_the_noise_is_unattainable():
    rng = np.random.default_rng(0)
    for _ in range(200):
        confidence = rng.random(1000)
        threshold = sgr_threshold(confidence, rng.random(1000) < 0.3, risk=0.25)
        assert not threshold.attainable
        assert not threshold.accepts(confidence).any()
    assert str(threshold).startswith("unattainable")


@pytest.mark.parametrize("n_clips", [1, 2, 20])
def test_a_few_right_answers_prove_nothing(n_clips):
    assert not sgr_threshold(np.arange(n_clips), np.zeros(n_clips, bool), 0.1).attainable


def test_a_perfect_classifier_keeps_every_clip_and_splits_delta_over_the_steps():
    threshold = sgr_threshold(np.arange(1000), np.zeros(1000, bool), 0.1)
    assert threshold.coverage == 1
    assert threshold.bound == pytest.approx(1 - (1e-4 / 10) ** (1 / 1000))


def test_errors_cannot_hide_inside_a_tie():
    wrong = np.arange(1000) < 400
    assert not any(sgr_threshold(np.ones(1000), order, 0.2).attainable for order in (wrong, wrong[::-1]))


@pytest.mark.parametrize("seed", range(3))
def test_the_curve_and_the_f1_threshold_match_scikit_learn_to_1e_12(seed):
    rng = np.random.default_rng(seed)
    confidence, true = rng.random(200).round(1), rng.integers(4, size=200)
    predicted = np.where(rng.random(200) < confidence, true, rng.integers(5, size=200))
    curve, allowed = coverage_curve(confidence, true, predicted), {}
    assert sorted(curve.threshold) == np.unique(confidence).tolist()
    for threshold, *scores in zip(*curve, strict=True):
        kept = confidence >= threshold
        f1 = f1_score(true[kept], predicted[kept], labels=range(4), average="macro", zero_division=0)
        assert scores == pytest.approx([kept.mean(), np.mean(true[kept] != predicted[kept]), f1], abs=1e-12)
        allowed[threshold] = f1 * (kept.mean() >= 0.6)
    assert f1_threshold(confidence, true, predicted, 0.6).value == max(allowed, key=allowed.get)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sgr_threshold([], [], 0.1), "at least one clip"),
        (lambda: sgr_threshold([0.5, 0.6], [True], 0.1), "one outcome for each clip"),
        (lambda: sgr_threshold([np.nan], [True], 0.1), "not finite"),
        (lambda: sgr_threshold([0.5], [True], 10), "risk must lie between 0 and 1"),
        (lambda: sgr_threshold([0.5], [True], 0.1, delta=0), "delta must lie between 0 and 1"),
        (lambda: f1_threshold([0.5], [1], [1], 75), "coverage must lie between 0 and 1"),
        (lambda: confidence_of([[0.5, 0.5]], "entropy"), "Unknown criterion"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(SercompError, match=message):
        call()


@pytest.fixture(scope="module")
def data():
    return make_corpora(n_corpora=1, n_speakers=40, clips_per_speaker=100, n_invariant=6, n_specific=0, n_noise=4)


@pytest.mark.parametrize("criterion", ["top", "margin"])
def test_any_probabilistic_pipeline_keeps_its_risk_on_new_speakers(data, criterion):
    known, classifier = data.speaker < 30, make_pipeline(StandardScaler(), LogisticRegression())
    model = RejectOption(classifier, criterion, "sgr", risk=0.25).fit(
        data.X[known], data.y[known], speaker=data.speaker[known]
    )
    X, y = data.X[~known], data.y[~known]
    accepted, answers = model.accepts(X), model.predict_or_abstain(X)
    assert 0.2 < accepted.mean() < 1
    assert np.mean(answers[accepted] != y[accepted]) < 0.25 < 1 - model.score(X, y)
    assert set(answers[~accepted]) == {None}
    assert not model.set_params(risk=0.001).calibrate(X, y).accepts(X).any()


def test_calibration_speakers_never_train_and_were_not_tuned_on(data):
    model = RejectOption(LogisticRegression()).fit(data.X, data.y, speaker=data.speaker, tuned_on=data.speaker < 20)
    calibrating = np.unique(data.speaker[model.calibration_rows_])
    trained = ~np.isin(data.speaker, calibrating)
    assert len(calibrating) == 10
    assert calibrating.min() >= 20
    assert model.estimator_.coef_ == pytest.approx(LogisticRegression().fit(data.X[trained], data.y[trained]).coef_)


def test_votes_reach_the_network_row_for_row(data):
    votes = np.eye(4)[(data.y + 1) % 4]
    model = RejectOption(SoftLabelNetwork((32,), learning_rate=0.01)).fit(data.X, data.y, votes=votes)
    assert model.score(data.X, (data.y + 1) % 4) > 0.6


def test_what_the_wrapper_cannot_do_is_refused_by_name(data):
    with pytest.raises(SercompError, match="LinearSVC gives no probabilities"):
        RejectOption(LinearSVC()).fit(data.X, data.y)
    with pytest.raises(SercompError, match="cannot learn from votes"):
        RejectOption(LogisticRegression()).fit(data.X, data.y, votes=np.eye(4)[data.y])
    with pytest.raises(SercompError, match="needs a source with two speakers"):
        RejectOption(LogisticRegression()).fit(data.X, data.y, speaker=np.zeros(len(data.y)))
    with pytest.raises(SercompError, match="Only the calibration speakers have the class"):
        RejectOption(LogisticRegression()).fit(data.X, data.y, speaker=data.y)
    with pytest.raises(SercompError, match="Unknown rule"):
        RejectOption(LogisticRegression(), rule="best").fit(data.X, data.y)


def test_it_answers_every_clip_through_the_protocol(toy):
    method = reject_option().set_params(estimator__hidden=(64, 64), estimator__epochs=40)
    run = evaluate(["a", "b", "c"], ["d"], {"reject-option": method}, features=toy, seeds=1, jobs=1)
    assert run.results.loc[0, "access"] == "none"
    assert run.results.loc[0, "intra_uar"] > 0.5
    assert set(run.predictions["predicted"]) == set(toy.y)


def test_thresholds_load_no_torch():
    code = "import sys, sercomp.methods.rejection; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
