import numpy as np
import pytest
from scipy import special
from sklearn.calibration import calibration_curve

from sercomp.methods.linear.calibration import calibration_error, fit_temperature, reliability


@pytest.mark.parametrize("temperature", [0.1, 1.0, 7.0])
def test_the_temperature_that_drew_the_labels_is_found(temperature):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2 * temperature, (20_000, 4))
    codes = (scores / temperature + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_temperature(scores, codes, np.full(20_000, 1 / 20_000)) == pytest.approx(temperature, rel=0.03)


def test_a_few_right_answers_do_not_give_certainty():
    codes = np.arange(12) % 4
    scores = np.eye(4)[codes]
    confidence = special.softmax(scores[0] / fit_temperature(scores, codes, np.full(12, 1 / 12))).max()
    assert confidence == pytest.approx(1 - 0.75 / 13)


def test_bins_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    confidence = np.append(rng.uniform(0.25, 1, 499), 1.0)
    right = rng.random(500) < confidence**2
    bins = reliability(confidence, right, np.ones(500))
    np.testing.assert_allclose(bins[["accuracy", "confidence"]].T, calibration_curve(right, confidence, n_bins=10))


def test_calibration_error_by_hand():
    error = calibration_error(np.array([0.95, 0.95, 0.55]), np.array([True, False, True]), np.array([0.6, 0.2, 0.2]))
    assert error == pytest.approx(0.8 * 0.2 + 0.2 * 0.45)
