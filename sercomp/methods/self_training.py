"""Self-training of a least-squares SVM on a corpus whose classes are about equally common."""

import numpy as np
import scipy.linalg
from scipy import special
from sklearn.preprocessing import StandardScaler

from sercomp.methods.blas import one_thread
from sercomp.methods.head import Head

ROUNDS = 10
#: Guesses are a softmax at this share of the scores' deviation.
_SOFTNESS = 0.3
#: Short of 1, because even a fair sample is never exactly even.
BALANCE = 0.75
_BALANCING_STEPS = 30


def balanced_guesses(scores: np.ndarray, balance: float = BALANCE) -> np.ndarray:
    """Soft labels, with rare classes boosted by Sinkhorn's scaling: not at all at 0, and to equal shares at 1."""
    odds = special.softmax(scores / (_SOFTNESS * scores.std() or 1), axis=1) + 1e-12
    boost = np.ones(scores.shape[1])
    for _ in range(_BALANCING_STEPS):
        boost = (len(boost) * (odds / (odds @ boost)[:, None]).mean(axis=0)) ** -balance
    return odds * boost / (odds @ boost)[:, None]


@one_thread()
def self_train(
    covariance: np.ndarray,
    cross: np.ndarray,
    X_target: np.ndarray,
    penalty: float,
    rounds: int = ROUNDS,
    leave_out: bool = True,
    balance: float = BALANCE,
) -> Head:
    """Return the target's classifier, in which the sources and the target's guessed labels count equally.

    Args:
        covariance: Of the sources' features, each corpus z-scored on its own.
        cross: Those features' covariance with the labels, coded +1 and -1.
        X_target: The unlabelled clips.
        penalty: As in `LeastSquaresSVM`.
        rounds: How often to guess and refit. With 0 the target is only z-scored.
        leave_out: Guess each clip's label without its own earlier guess, which would only confirm itself.
        balance: As in `balanced_guesses`.
    """
    scaler = StandardScaler().fit(X_target.astype(float))
    Z, ridge = scaler.transform(X_target.astype(float)), penalty * np.eye(len(covariance))
    weights = scipy.linalg.solve(covariance + ridge, cross, assume_a="pos")
    scores, clip_weight = Z @ weights, 0.5 / len(Z)
    # Only the right-hand side changes from round to round, so one inverse serves them all.
    inverse = scipy.linalg.inv(0.5 * covariance + clip_weight * Z.T @ Z + ridge)
    leverage = clip_weight * np.einsum("ij,ij->i", Z @ inverse, Z)[:, None] * leave_out
    for _ in range(rounds):
        labels = 2 * (balanced_guesses(scores, balance) - 1 / cross.shape[1])
        weights = inverse @ (0.5 * cross + clip_weight * Z.T @ labels)
        scores = (Z @ weights - leverage * labels) / (1 - leverage)
    weights = weights / scaler.scale_[:, None]
    return Head(weights, -scaler.mean_ @ weights)
