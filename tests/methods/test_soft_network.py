import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.neural_network import MLPClassifier

from sercomp import SercompError
from sercomp.methods.soft_network import SoftLabelNetwork


def small(**settings):
    return SoftLabelNetwork(**{"hidden": (32, 32), "epochs": 60, "learning_rate": 0.01} | settings)


def test_it_agrees_with_scikit_learns_network_on_97_percent_of_a_curved_problem():
    (X, y), (tested, _) = (make_moons(500, noise=0.2, random_state=seed) for seed in (0, 1))
    oracle = MLPClassifier((32, 32), learning_rate_init=0.01, max_iter=500, random_state=0).fit(X, y)
    assert np.mean(small().fit(X, y).predict(tested) == oracle.predict(tested)) > 0.97


def test_soft_labels_teach_the_vote_shares_to_0_01_where_hard_labels_teach_certainty():
    y = np.arange(300) % 3
    X, votes = np.eye(3)[y], np.array([[6, 3, 1], [0, 4, 1], [4, 4, 12]])
    shares = votes / votes.sum(axis=1, keepdims=True)
    assert small().fit(X, y, votes=votes[y]).predict_proba(np.eye(3)) == pytest.approx(shares, abs=0.01)
    assert small().fit(X, y).predict_proba(np.eye(3)) == pytest.approx(np.eye(3), abs=0.01)


def test_a_rare_class_counts_as_much_as_a_common_one():
    y = np.arange(400) < 40
    assert small().fit(np.ones((400, 2)), y).predict_proba([[1, 1]])[0] == pytest.approx([0.5, 0.5], abs=0.03)


def test_the_default_has_the_posters_shape_and_repeats_with_its_seed():
    X, y = make_moons(20, random_state=0)
    first, again, other = (SoftLabelNetwork(epochs=1, random_state=seed).fit(X, y) for seed in (0, 0, 1))
    assert [weights.shape for weights, _ in first.layers_] == [(2, 1024), (1024, 1024), (1024, 2)]
    assert np.array_equal(first.predict_proba(X), again.predict_proba(X))
    assert not np.array_equal(first.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        (np.ones((2, 3)), "a column for each of a, b"),
        ([[1, 0], [0, 0]], "at least one vote"),
        ([[1, 0], [np.nan, 1]], "missing or negative"),
    ],
)
def test_bad_votes_are_refused(votes, message):
    with pytest.raises(SercompError, match=message):
        small().fit([[0], [1]], ["a", "b"], votes=votes)
