"""Self-training of a least-squares SVM on an unlabelled corpus.

Scores and labels are classes by clips here, and may be stacked, so that many batches can be solved at once.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd

from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.gram import Moments
from sercomp.methods.linear.head import Head

#: The penalty swamps what the fainter directions of the covariance hold.
_KEPT_DIRECTIONS = 256
_BALANCING_STEPS = 20


@dataclass(frozen=True, eq=False)
class SourceSummary:
    """Source corpora that count equally.

    Attributes:
        directions: Orthogonal columns. Times its transpose, the covariance of the corpora, each z-scored on its own.
        cross: Those features' covariance with the labels, coded +1 and -1.
        judge: The unadapted classifier, which anchors self-training, and whose scores the label-shift test reads.
    """

    directions: np.ndarray
    cross: np.ndarray
    judge: Head

    @classmethod
    def of(cls, corpora: list[Moments], judge: Head) -> "SourceSummary":
        covariances, crosses = zip(*(corpus.system(penalty=0) for corpus in corpora), strict=True)
        covariance = np.mean(covariances, axis=0)
        n_kept = min(_KEPT_DIRECTIONS, len(covariance))
        vectors, variances, _ = randomized_svd(covariance, n_kept, n_iter=2, random_state=0)
        return cls((vectors * np.sqrt(variances)).astype(np.float32), np.mean(crosses, axis=0), judge)

    @property
    def covariance(self) -> np.ndarray:
        directions = self.directions.astype(float)
        return directions @ directions.T


@dataclass(frozen=True)
class Settings:
    """How to self-train. The defaults are only where the search of `choose_plan` starts.

    Attributes:
        penalty: As in `LeastSquaresSVM`.
        target_share: The pseudo-labels' share of the training weight. The sources have the rest.
        softness: Pseudo-labels are a softmax at this share of the scores' deviation.
        rounds: How often to pseudo-label and refit.
        balance: How hard rarely predicted classes are boosted: not at all at 0, and to equal shares at 1.
        anchor: The unadapted classifier's greatest share of the scores; see `anchor_share`.
    """

    penalty: float = 1.0
    target_share: float = 0.5
    softness: float = 0.3
    rounds: int = 10
    balance: float = 0.5
    anchor: float = 0.5


def balanced_pseudo_labels(scores: np.ndarray, softness: float, balance: float) -> np.ndarray:
    """Soft labels, with rare classes boosted by Sinkhorn's scaling."""
    n_classes, n_clips = scores.shape[-2:]
    temperature = softness * scores.std(axis=(-2, -1), keepdims=True) + 1e-12
    odds = np.exp((scores - scores.max(axis=-2, keepdims=True)) / temperature) + 1e-12
    boost = np.ones_like(odds[..., :1])
    for _ in range(_BALANCING_STEPS):
        boost = (n_classes / n_clips * (odds @ (1 / (boost.mT @ odds)).mT)) ** -balance
    return odds * boost / (boost.mT @ odds)


def anchor_share(unadapted: np.ndarray, anchor: float) -> np.ndarray:
    """The whole anchor while an absent class could explain the batch's mean score, and less as the shift grows.

    Of k classes, an absent one moves the mean by about a (k - 1)th of the scores' spread.
    """
    contrasts = unadapted - unadapted.mean(axis=-2, keepdims=True)
    shift = np.linalg.norm(contrasts.mean(axis=-1, keepdims=True), axis=-2, keepdims=True)
    spread = np.linalg.norm(contrasts.std(axis=-1, keepdims=True), axis=-2, keepdims=True)
    return anchor * np.minimum(1, spread / (unadapted.shape[-2] - 1) / (shift + 1e-12))


def pseudo_label(
    scores: np.ndarray,
    unadapted: np.ndarray,
    refit: Callable[[np.ndarray], np.ndarray],
    leverage: np.ndarray,
    settings: Settings,
    free_shares: bool = True,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last round's centred labels and intercepts, and the `anchor_share`. ``refit`` turns labels into scores."""
    anchor = anchor_share(unadapted, settings.anchor)
    for _ in range(settings.rounds):
        pseudo_labels = balanced_pseudo_labels(
            (1 - anchor) * scores + anchor * unadapted, settings.softness, settings.balance
        )
        shares = pseudo_labels.mean(axis=-1, keepdims=True)
        labels, intercepts = 2 * (pseudo_labels - shares), 2 * (shares - 1 / scores.shape[-2]) * free_shares
        scores = (refit(labels) - leverage * labels) / (1 - leverage) + intercepts
    return labels, intercepts, anchor


@one_thread()
def self_train(
    sources: SourceSummary, X_target: np.ndarray, settings: Settings, leave_out: bool = True, free_shares: bool = True
) -> Head:
    """Return the classifier for the unlabelled clips ``X_target``.

    Args:
        leave_out: Label each clip without its own earlier pseudo-label, which would only confirm itself.
        free_shares: Let the intercepts follow the pseudo-labels, so that an absent class can empty. Otherwise
            z-scoring holds each class's mean score at 0, which deals out clips to all of them.
    """
    scaler, covariance, judge = StandardScaler().fit(X_target.astype(float)), sources.covariance, sources.judge
    Z, ridge = scaler.transform(X_target.astype(float)), settings.penalty * np.eye(len(covariance))
    source_share, clip_weight = 1 - settings.target_share, settings.target_share / len(Z)
    # Only the right-hand side changes from round to round, so one factorisation serves them all.
    factor = scipy.linalg.cho_factor(source_share * covariance + clip_weight * Z.T @ Z + ridge)
    from_sources = scipy.linalg.cho_solve(factor, source_share * sources.cross)
    from_pseudo_labels = scipy.linalg.cho_solve(factor, clip_weight * Z.T)
    labels, intercepts, share = pseudo_label(
        (Z @ scipy.linalg.solve(covariance + ridge, sources.cross, assume_a="pos")).T,
        judge.scores(X_target).T,
        lambda labels: (Z @ (from_sources + from_pseudo_labels @ labels.T)).T,
        np.einsum("ij,ji->i", Z, from_pseudo_labels) * leave_out,
        settings,
        free_shares,
    )
    weights, anchor = (from_sources + from_pseudo_labels @ labels.T) / scaler.scale_[:, None], share.item()
    return Head(
        (1 - anchor) * weights + anchor * judge.weights,
        (1 - anchor) * (intercepts.ravel() - scaler.mean_ @ weights) + anchor * judge.intercepts,
    )
