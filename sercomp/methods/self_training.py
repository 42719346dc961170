"""Self-training of a least-squares SVM on an unlabelled corpus."""

import numpy as np
import scipy.linalg
from scipy import special
from sklearn.preprocessing import StandardScaler

from sercomp.methods.blas import one_thread
from sercomp.methods.head import Head

ROUNDS = 20
#: Guesses are a softmax at this share of the scores' deviation.
_SOFTNESS = 0.3
#: Enough to revive a class that a shift has hidden, and too little to invent one that is absent.
BALANCE = 0.65
#: A batch of this many clips is balanced half as hard: chance alone makes it uneven, and it is easily overfitted.
_HALVING_CLIPS = 50
#: The unadapted classifier's share of every score. Without it, guesses drift where the classes overlap.
ANCHOR = 0.2
_BALANCING_STEPS = 20


def balanced_guesses(scores: np.ndarray, balance: float) -> np.ndarray:
    """Soft labels, with rare classes boosted by Sinkhorn's scaling: not at all at 0, and to equal shares at 1."""
    odds = special.softmax(scores / (_SOFTNESS * scores.std() or 1), axis=1) + 1e-12
    boost = np.ones(scores.shape[1])
    for _ in range(_BALANCING_STEPS):
        boost = (len(boost) / len(odds) * (1 / (odds @ boost)) @ odds) ** -balance
    return odds * boost / (odds @ boost)[:, None]


@one_thread()
def self_train(
    covariance: np.ndarray,
    cross: np.ndarray,
    unadapted: Head,
    X_target: np.ndarray,
    penalty: float,
    rounds: int = ROUNDS,
    leave_out: bool = True,
    balance: float | None = None,
    anchor: float = ANCHOR,
    free_shares: bool = True,
) -> Head:
    """Return the target's classifier, in which the sources and the target's guessed labels count equally.

    Args:
        covariance: Of the sources' features, each corpus z-scored on its own.
        cross: Those features' covariance with the labels, coded +1 and -1.
        unadapted: The classifier of the sources alone.
        X_target: The unlabelled clips.
        penalty: As in `LeastSquaresSVM`.
        rounds: How often to guess and refit.
        leave_out: Guess each clip's label without its own earlier guess, which would only confirm itself.
        balance: As in `balanced_guesses`. None sets it by `BALANCE` and the target's size.
        anchor: The share of ``unadapted`` in the scores.
        free_shares: Let the intercepts follow the guesses, so that an absent class can empty. Otherwise
            z-scoring holds each class's mean score at 0, which deals out clips to all of them.
    """
    scaler = StandardScaler().fit(X_target.astype(float))
    Z, ridge = scaler.transform(X_target.astype(float)), penalty * np.eye(len(covariance))
    weights, intercepts = scipy.linalg.solve(covariance + ridge, cross, assume_a="pos"), np.zeros(cross.shape[1])
    scores, anchored, clip_weight = Z @ weights, anchor * unadapted.scores(X_target), 0.5 / len(Z)
    # Only the right-hand side changes from round to round, so one factorisation serves them all.
    factor = scipy.linalg.cho_factor(0.5 * covariance + clip_weight * Z.T @ Z + ridge)
    from_sources, from_guesses = (scipy.linalg.cho_solve(factor, side) for side in (0.5 * cross, clip_weight * Z.T))
    leverage = np.einsum("ij,ji->i", Z, from_guesses)[:, None] * leave_out
    balance = BALANCE * len(Z) / (len(Z) + _HALVING_CLIPS) if balance is None else balance
    for _ in range(rounds):
        guesses = balanced_guesses((1 - anchor) * scores + anchored, balance)
        shares = guesses.mean(axis=0)
        labels, intercepts = 2 * (guesses - shares), 2 * (shares - shares.mean()) * free_shares
        weights = from_sources + from_guesses @ labels
        scores = (Z @ weights - leverage * labels) / (1 - leverage) + intercepts
    weights = weights / scaler.scale_[:, None]
    return Head(
        (1 - anchor) * weights + anchor * unadapted.weights,
        (1 - anchor) * (intercepts - scaler.mean_ @ weights) + anchor * unadapted.intercepts,
    )
