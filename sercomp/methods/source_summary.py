"""All that self-training needs of the sources, small enough to keep in a model."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from sercomp.methods.gram import Moments
from sercomp.methods.head import Head

#: The penalty swamps what the fainter directions of the covariance hold.
_KEPT_DIRECTIONS = 256


@dataclass(frozen=True, eq=False)
class SourceSummary:
    """Source corpora that count equally.

    Attributes:
        directions: Orthogonal columns. Times its transpose, the covariance of the corpora, each z-scored on its own.
        cross: Those features' covariance with the labels, coded +1 and -1.
        judge: The unadapted classifier, which anchors self-training, and whose scores the test of the mix reads.
    """

    directions: np.ndarray
    cross: np.ndarray
    judge: Head

    @classmethod
    def of(cls, corpora: list[Moments], judge_penalty: float) -> "SourceSummary":
        covariances, crosses = zip(*(corpus.system(penalty=0) for corpus in corpora), strict=True)
        covariance, judge = np.mean(covariances, axis=0), Head(*Moments.mixture(corpora).solve(judge_penalty))
        n_kept = min(_KEPT_DIRECTIONS, len(covariance))
        vectors, variances, _ = randomized_svd(covariance, n_kept, n_iter=2, random_state=0)
        return cls((vectors * np.sqrt(variances)).astype(np.float32), np.mean(crosses, axis=0), judge)

    @property
    def covariance(self) -> np.ndarray:
        directions = self.directions.astype(float)
        return directions @ directions.T
