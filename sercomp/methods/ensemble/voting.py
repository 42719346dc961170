"""Linear classifiers that vote, and the three ways in which they choose clips to have labelled."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from sercomp.errors import unknown_name

STRATEGIES = ("vote-entropy", "least-confidence", "random")


@dataclass(frozen=True)
class VotingEnsemble:
    """Members that each score the classes from their own features.

    Attributes:
        features: Column numbers, members by features, in the order of choice.
        weights: Members by features by classes, in the features' own units.
        intercepts: Members by classes.
    """

    features: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Members by clips by classes."""
        members = zip(self.features, self.weights, self.intercepts, strict=True)
        return np.array([X[:, features] @ weights + intercept for features, weights, intercept in members])

    def decide(self, X: np.ndarray) -> np.ndarray:
        """The number of the class with the most votes. Of equals, the one with the higher mean score."""
        scores = self.scores(X)
        votes = count_votes(scores)
        return np.where(votes == votes.max(axis=1, keepdims=True), scores.mean(axis=0), -np.inf).argmax(axis=1)


def count_votes(scores: np.ndarray) -> np.ndarray:
    """Clips by classes: how many members give that class their highest score."""
    return (scores.argmax(axis=2)[..., None] == np.arange(scores.shape[2])).sum(axis=0)


def vote_entropy(votes: np.ndarray) -> np.ndarray:
    """How much the members disagree on each clip, in nats."""
    # Sorted, so that equal splits between different classes tie exactly.
    return entr(np.sort(votes, axis=1) / votes.sum(axis=1, keepdims=True)).sum(axis=1)


def labelling_order(
    strategy: str, ensemble: VotingEnsemble | None, X: np.ndarray, random_state: int | None
) -> np.ndarray:
    """The rows of ``X``, the most wanted first. Ties fall at random, and ``random`` needs no ensemble."""
    if strategy not in STRATEGIES:
        raise unknown_name("strategy", strategy, STRATEGIES)
    shuffled = np.random.default_rng(random_state).permutation(len(X))
    if strategy == "random":
        return shuffled
    assert ensemble is not None
    scores = ensemble.scores(X)
    certainty = -vote_entropy(count_votes(scores)) if strategy == "vote-entropy" else scores.mean(axis=0).max(axis=1)
    return shuffled[certainty[shuffled].argsort(kind="stable")]
