"""Feature selection based transfer subspace learning (Song and Zheng 2020), rebuilt from slides on the paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.linalg
from scipy.sparse.csgraph import laplacian
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, check_memory

from sercomp.errors import SercompError
from sercomp.methods.base import Target, checked_clips, checked_sources, checked_target
from sercomp.methods.fstsl.row_sparse import RowSparseProblem
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.gram import Moments, balanced_weights
from sercomp.methods.linear.svm import LeastSquaresSVM, tune_projection
from sercomp.methods.splits import PerClip, as_groups

SPARSITIES = (0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32)
#: Choosing between sparsities needs only rough solutions.
_ROUGH_TOL = 1e-4


@dataclass(eq=False, repr=False)
class FSTSL(TransformerMixin, BaseEstimator):
    """Project a few features to a subspace in which the classes part and the target lies on the sources.

    On features standardised with the sources, ``P`` minimises the sum of the mean squared error against the
    spectral-regression targets, with corpora and classes weighted equally, and three weighted terms.

    Args:
        mmd: The weight of the squared distance between the projected means of sources and target.
        sparsity: The weight of the l2,1 norm, as a share of the weight that drops every feature. Of several,
            the one with the best UAR is taken with each source corpus in turn as the pseudo-target.
        graph: The weight of the mean squared distance between projected neighbours.
        n_neighbors: Each clip is joined to this many nearest clips of sources and target.
        tol: Stop when a step lowers the objective by less than this share.
        max_iter: Stop after this many steps at the latest.
        memory: A folder or `joblib.Memory` that keeps the graph's term between fits on the same clips.
        random_state: Seeds the held-out speakers when there is one source.

    Attributes:
        projection_: ``P``, with a row for each standardised feature. A dropped feature's row is zero.
        sparsity_: The sparsity in use.
        validation_uar_: The score of each candidate sparsity, when there was a choice.
        objective_: The objective at ``P = 0`` and after each step.
    """

    access = "unlabelled"

    mmd: float = 1.0
    sparsity: float | Sequence[float] = SPARSITIES
    graph: float = 1.0
    n_neighbors: int = 5
    tol: float = 1e-6
    max_iter: int = 500
    memory: Any = None
    random_state: int | None = 0

    def fit(
        self, X: np.ndarray, y: np.ndarray, X_target: Target = None, corpus: PerClip = None, speaker: PerClip = None
    ) -> Self:
        X, codes = checked_sources(self, X, y)
        sparsities, target = self._checked_sparsities(), checked_target(self, X_target)
        corpus, n_classes = as_groups(corpus, len(X)), len(self.classes_)
        moments = Moments.of(X, codes, n_classes, balanced_weights(codes, corpus))
        self.mean_, self.scale_ = moments.mean, moments.scale
        roughness = np.zeros(moments.covariance.shape)
        if self.graph > 0:
            both = (np.vstack([X, target]) - self.mean_) / self.scale_
            roughness = check_memory(self.memory).cache(neighbour_scatter)(both, self.n_neighbors)

        def project(train: np.ndarray, held: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            known, unknown = X[train], X[held]
            part = Moments.of(known, codes[train], n_classes, balanced_weights(codes[train], corpus[train]))
            problem, P = self._problem(part, unknown, roughness), None
            for sparsity in sparsities:
                P, _ = problem.solve(sparsity * problem.emptying_penalty, max(self.tol, _ROUGH_TOL), self.max_iter, P)
                axes = (P / self.scale_[:, None]).astype(X.dtype)
                yield known @ axes, unknown @ axes

        # Most of this is hundreds of small systems, which threads slow down.
        with one_thread():
            self.sparsity_, self.validation_uar_ = tune_projection(
                sparsities, project, codes, speaker, corpus, self.random_state
            )
            problem = self._problem(moments, target, roughness)
            penalty = self.sparsity_ * problem.emptying_penalty
            self.projection_, self.objective_ = problem.solve(penalty, self.tol, self.max_iter)
        if not self.get_support().any():
            raise SercompError("FSTSL kept no feature, because none differs between the classes of the sources.")
        return self

    def _checked_sparsities(self) -> list[float]:
        """The candidates, strongest first, so that each solution is a start for the next."""
        sparsities = sorted(np.atleast_1d(self.sparsity).tolist(), reverse=True)
        if not sparsities or not all(0 < sparsity < 1 for sparsity in sparsities):
            raise SercompError(f"The sparsity of FSTSL must lie between 0 and 1, not {self.sparsity}.")
        if not (self.mmd >= 0 and self.graph >= 0):
            raise SercompError(f"The mmd and graph weights must be 0 or more, not {self.mmd} and {self.graph}.")
        if self.n_neighbors < 1 or self.max_iter < 1:
            raise SercompError("FSTSL needs n_neighbors and max_iter of at least 1.")
        return sparsities

    def _problem(self, source: Moments, target: np.ndarray, roughness: np.ndarray) -> RowSparseProblem:
        """The objective, reduced to features-by-features sums."""
        shift = (source.mean - target.mean(axis=0, dtype=np.float64)) / self.scale_
        gram = source.covariance / self.scale_ / self.scale_[:, None]
        gram += np.outer(self.mmd * shift, shift)
        gram += self.graph * roughness
        # The moments code classes as -1 and +1, which is twice the indicator less a constant.
        points = spectral_targets((source.target_mean + 1) / 2)
        return RowSparseProblem(gram, source.cross_covariance @ points / 2 / self.scale_[:, None], points.shape[1])

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Each clip's place in the subspace, which has one dimension fewer than there are classes."""
        X, kept = checked_clips(self, X), self.get_support()
        return ((X[:, kept] - self.mean_[kept]) / self.scale_[kept]) @ self.projection_[kept]

    def get_support(self) -> np.ndarray:
        """Mark the features that the projection uses."""
        check_is_fitted(self)
        return np.count_nonzero(self.projection_, axis=1) > 0


def spectral_targets(shares: np.ndarray) -> np.ndarray:
    """A point for each class, such that clips placed on their class's point have zero mean and unit covariance.

    These are the leading eigenvectors of the graph that joins the clips of each class, less the constant one.
    """
    present = shares > 1e-9
    root = np.sqrt(shares[present])
    points = np.zeros((len(shares), present.sum() - 1))
    points[present] = scipy.linalg.null_space(root[None]) / root[:, None]
    return points


def neighbour_scatter(X: np.ndarray, n_neighbors: int) -> np.ndarray:
    """``X'LX`` over the number of edges, for the graph that joins each clip to its nearest. ``L`` stays sparse."""
    nearest = kneighbors_graph(X, min(n_neighbors, len(X) - 1))
    edges = nearest.maximum(nearest.T)
    return X.T @ (laplacian(edges).tocsr() @ X) / (edges.nnz / 2)


def fstsl(**settings: Any) -> Pipeline:
    """`FSTSL` with any of its settings, and then the self-tuning SVM."""
    return Pipeline([("project", FSTSL().set_params(**settings)), ("svm", LeastSquaresSVM())])
