from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from sercomp.methods.linear.gram import Moments, balanced_weights
from sercomp.methods.linear.head import Head
from sercomp.methods.self_training.batched import BatchStack
from sercomp.methods.self_training.gate import Declined, validate_gate
from sercomp.methods.self_training.pseudo_targets import CLASS_PRIORS, PseudoTarget, Sources, simulated_batches, stacked
from sercomp.methods.self_training.search import choose_plan, fair_gain, worst_loss
from sercomp.methods.self_training.solver import Settings, SourceSummary

CENTRES = np.array([[4, 0, 0, 0], [0, 4, 0, 0], [0, 3, 3, 0]])


def pseudo_target(rng, n_each=200):
    codes = np.arange(3 * n_each) % 3
    others, X = CENTRES[codes] + rng.normal(size=(2, len(codes), 4))
    moments = Moments.of(others, codes, 3, balanced_weights(codes))
    return PseudoTarget(
        X + rng.normal(size=4), codes, SourceSummary.of([moments], Head(*moments.solve(0.1))), moments.mean
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def targets(rng):
    return [pseudo_target(rng) for _ in range(3)]


def test_a_pseudo_target_has_no_part_in_its_own_sources(rng):
    codes, corpus = np.arange(90) % 3, np.arange(90) // 30
    X = CENTRES[codes] + rng.normal(size=(90, 4))
    changed = np.where(corpus[:, None] == 0, rng.normal(size=X.shape), X)
    before, after = (Sources(own, codes, corpus, None, 1.0).pseudo_targets(rng) for own in (X, changed))
    np.testing.assert_equal(asdict(before[0].others), asdict(after[0].others))
    assert not np.allclose(before[1].others.cross, after[1].others.cross)


def test_each_perturbation_moves_the_classes_as_it_says(rng):
    target = pseudo_target(rng)
    itself, muted, blurred, tilted = (
        np.array([target.features(rows, perturbation, 2).mean(axis=0) for rows in target.pools])
        for perturbation in ("itself", "muted", "blurred", "tilted")
    )
    np.testing.assert_array_equal(target.features(np.arange(600), "itself", 0), target.X)
    np.testing.assert_allclose(pdist(muted), pdist(itself) / 2)
    np.testing.assert_allclose(blurred[2] - blurred[1], (itself[2] - itself[1]) / 2)
    np.testing.assert_allclose([muted.mean(axis=0), blurred.mean(axis=0)], [target.others_mean] * 2)
    np.testing.assert_allclose(tilted.mean(axis=0), itself[2])


def test_batches_have_their_class_prior_and_repeat_no_clip(rng):
    targets = [pseudo_target(rng, 30), pseudo_target(rng)]
    batches = simulated_batches(targets, list(CLASS_PRIORS), rng)
    labels = [codes for _, _, stack in stacked(targets, batches) for codes in stack]
    shares = pd.Series([np.mean(codes == code) for codes, code in zip(labels, batches["special"], strict=True)])
    expected = {"fair": 1 / 3, "one absent": 0, "one half": 0.5, "one 80%": 0.8, "one alone": 1}
    assert shares.groupby(batches["prior"]).mean().to_dict() == pytest.approx(expected, abs=0.03)
    assert all(len(set(rows)) == len(rows) for rows in batches["rows"])


def test_the_gate_passes_most_fair_samples_and_no_single_class(targets, rng):
    batches = simulated_batches(targets, list(CLASS_PRIORS), rng)
    gate, passed = validate_gate(targets, batches)
    rates = batches.assign(passed=passed).query("perturbation == 'itself'").groupby("prior")["passed"].mean()
    assert rates["fair"] > 0.75
    assert rates["one 80%"] == rates["one alone"] == 0
    new = pseudo_target(rng)
    gate.require_mixed(new.others.judge.scores(new.X))
    with pytest.raises(Declined):
        gate.require_mixed(new.others.judge.scores(new.X[new.pools[0]]))


def test_a_gain_elsewhere_cannot_hide_a_loss():
    columns = {"prior": ["fair"] * 2 + ["one absent"] * 4, "perturbation": "itself", "source": [0, 1] * 3}
    batches = pd.DataFrame(columns | {"special": [0, 0, 0, 0, 1, 1]})
    gains = [[0.1, 0.3, *uneven] for uneven in ([0.5] * 4, [0.5, 0.5, -0.1, -0.2], [0.5, -0.1, 0.5, -0.2])]
    assert [fair_gain(batches.assign(gain=own)) for own in gains] == pytest.approx([0.2] * 3)
    assert [worst_loss(batches.assign(gain=own)) for own in gains] == pytest.approx([0, 0.15, 0.15])


@pytest.mark.parametrize("assume_even", [False, True])
def test_the_search_finds_every_wanted_setting(targets, rng, monkeypatch, assume_even):
    wanted = Settings(penalty=3.0, target_share=0.25, softness=1.0, rounds=3, balance=1.0, anchor=0.0)

    def gains(stack, settings):
        return np.full(len(stack.codes), 0.01 * sum(vars(wanted)[key] == v for key, v in vars(settings).items()))

    monkeypatch.setattr(BatchStack, "gains", gains)
    assert choose_plan(targets, assume_even, rng).settings == wanted


def test_there_is_no_plan_when_every_setting_loses(targets, rng, monkeypatch):
    monkeypatch.setattr(BatchStack, "gains", lambda stack, _: np.full(len(stack.codes), -0.01))
    assert choose_plan(targets, False, rng) is None


def test_there_is_no_plan_when_a_class_prior_cannot_be_simulated(rng):
    assert choose_plan([pseudo_target(rng, 8), pseudo_target(rng, 8)], False, rng) is None
