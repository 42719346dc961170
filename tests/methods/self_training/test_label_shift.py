import numpy as np
import pytest
from scipy import linalg, optimize, special, stats

from sercomp.methods.self_training.label_shift import FEWEST_CLIPS, LabelShiftTest


def corpus(shares, rng, n_clips=200):
    codes = rng.choice(len(shares), n_clips, p=shares)
    centres = 3 * np.eye(len(shares)) + 0.2 * rng.normal(size=(len(shares),) * 2) + rng.normal(size=len(shares))
    return centres[codes] + rng.normal(size=(n_clips, len(shares))), codes


def test_a_shift_is_told_from_an_uneven_prior():
    rng = np.random.default_rng(0)
    test = LabelShiftTest.of([corpus([0.25] * 4, rng) for _ in range(5)])
    priors = ([0.25] * 4, [0.8, 0.1, 0.05, 0.05], [0, 1 / 3, 1 / 3, 1 / 3], [0, 1, 0, 0])
    even, skewed, lacking, alone = (
        test.evidence(np.array([corpus(prior, rng)[0] for _ in range(10)])) for prior in priors
    )
    assert even[0].max() < min(skewed[0].min(), lacking[0].min())
    assert even[1].max() < 0 < alone[1].min()


def test_the_evidence_matches_maximising_the_posterior_directly():
    rng = np.random.default_rng(0)
    test, scores = LabelShiftTest.of([corpus([0.5, 0.5], rng) for _ in range(5)]), corpus([0.75, 0.25], rng)[0]
    points, usual = scores @ linalg.helmert(2).T, test.centres.ravel()

    def best(share=None):
        def loss(theta):
            centres, variance, first = theta[:2], np.exp(theta[2]), special.expit(theta[3]) if share is None else share
            clips = np.log(stats.norm.pdf(points, centres, variance**0.5) @ [first, 1 - first]).mean()
            spread = -(np.log(variance) + test.within.item() / variance) / 2
            return -FEWEST_CLIPS * (clips + spread) - stats.multivariate_normal.logpdf(centres, usual, test.between)

        return -optimize.minimize(loss, [*usual, 0, 0]).fun

    expected = best() - best(0.5), max(best(0), best(1)) - best(0.5)
    assert test.evidence(scores) == pytest.approx(expected, abs=1e-3)


def test_stacking_batches_changes_no_evidence():
    rng = np.random.default_rng(0)
    test = LabelShiftTest.of([corpus([1 / 3] * 3, rng) for _ in range(3)])
    batches = np.array([corpus(rng.dirichlet([1] * 3), rng, 60)[0] for _ in range(4)])
    np.testing.assert_allclose(np.transpose(test.evidence(batches)), [test.evidence(batch) for batch in batches])
