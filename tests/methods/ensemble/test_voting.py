import numpy as np
import pytest
from scipy.stats import entropy

from sercomp.errors import SercompError
from sercomp.methods.ensemble.voting import STRATEGIES, VotingEnsemble, count_votes, labelling_order, vote_entropy


def echoing(scores):
    """An ensemble and the clips to which it gives these members-by-clips-by-classes scores."""
    n_members, n_clips, n_classes = np.shape(scores)
    features = np.arange(n_members * n_classes).reshape(n_members, n_classes)
    ensemble = VotingEnsemble(features, np.tile(np.eye(n_classes), (n_members, 1, 1)), np.zeros((n_members, n_classes)))
    return ensemble, np.transpose(scores, (1, 0, 2)).reshape(n_clips, -1)


def test_vote_entropy_agrees_with_scipy_to_1e_12():
    scores = np.random.default_rng(0).normal(size=(7, 200, 4))
    votes = np.array([np.bincount(clip, minlength=4) for clip in scores.argmax(axis=2).T])
    np.testing.assert_array_equal(count_votes(scores), votes)
    np.testing.assert_allclose(vote_entropy(votes), entropy(votes, axis=1), atol=1e-12)


def test_the_majority_beats_a_loud_member_and_scores_settle_only_ties():
    majority = [[1, 0, 0], [1, 0, 0], [1, 0, 0], [0, 99, 0]]
    tie = [[1, 0, 0.9], [1, 0, 0.9], [0, 1.1, 0.9], [0, 1.1, 0.9]]
    ensemble, X = echoing(np.stack([majority, tie], axis=1))
    assert list(ensemble.decide(X)) == [0, 1]


def test_entropy_wants_disagreement_and_least_confidence_wants_low_scores():
    sure, split, faint = [[2, 0], [2, 0]], [[2, 0], [0, 2]], [[0.1, 0], [0.1, 0]]
    ensemble, X = echoing(np.stack([sure, split, faint], axis=1))
    assert labelling_order("vote-entropy", ensemble, X, 0)[0] == 1
    assert list(labelling_order("least-confidence", ensemble, X, 0)) == [2, 1, 0]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_ties_fall_by_the_seed_and_not_by_the_order_of_the_corpus(strategy):
    ensemble, X = echoing(np.ones((3, 50, 2)))
    first, again, other = (list(labelling_order(strategy, ensemble, X, seed)) for seed in (0, 0, 1))
    assert first == again != other
    assert first != sorted(first) == list(range(50))


def test_refuses_an_unknown_strategy():
    with pytest.raises(SercompError, match="Did you mean 'vote-entropy'"):
        labelling_order("vote_entropy", None, np.zeros((3, 2)), 0)
