"""Least squares with an l2,1 penalty, which sets whole rows of the solution to zero."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg


@dataclass(frozen=True)
class RowSparseProblem:
    """Minimise ``constant - 2 tr(P'B) + tr(P'AP) + penalty * sum_j |P_j|``.

    Attributes:
        gram: ``A``, symmetric and positive semi-definite.
        cross: ``B``, with a row for each feature.
        constant: The objective at ``P = 0``.
    """

    gram: np.ndarray
    cross: np.ndarray
    constant: float

    @property
    def emptying_penalty(self) -> float:
        """The weakest penalty at which every row is zero."""
        return float(2 * _lengths(self.cross).max())

    def solve(
        self, penalty: float, tol: float, max_iter: int, start: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return ``P`` and the objective before the first step and after each. No step can raise it.

        It stops when a step lowers the objective by less than the share ``tol``.
        """
        P = np.zeros_like(self.cross) if start is None else start.copy()
        objective = []
        for step in range(max_iter + 1):
            lengths = _lengths(P)
            kept = np.flatnonzero(lengths)
            residual = self.cross - self.gram[kept].T @ P[kept]
            objective.append(self.constant - np.vdot(P, self.cross + residual) + penalty * lengths.sum())
            if step == max_iter or (step and objective[-2] - objective[-1] <= tol * objective[-2]):
                break
            self._admit_and_dismiss(P, residual, penalty)
            self._reweight(P, penalty)
        return P, np.array(objective)

    def _admit_and_dismiss(self, P: np.ndarray, residual: np.ndarray, penalty: float) -> None:
        """Minimise exactly over each row that is zero and should not be, or the reverse.

        Reweighting alone neither reaches zero nor leaves it. With exact zeros its system has only the kept rows.
        """
        diagonal = self.gram.diagonal()
        pulls = _lengths(residual + diagonal[:, None] * P)
        misplaced = np.flatnonzero((pulls > penalty / 2) != P.any(axis=1))
        for row in misplaced[np.argsort(-pulls[misplaced])]:
            pull = residual[row] + diagonal[row] * P[row]
            length = np.sqrt(pull @ pull)
            if length > penalty / 2 or P[row].any():
                best = pull * (1 - penalty / 2 / length) / diagonal[row] if length > penalty / 2 else 0 * pull
                residual -= self.gram[row, :, None] * (best - P[row])
                P[row] = best

    def _reweight(self, P: np.ndarray, penalty: float) -> None:
        """Solve ``(A + penalty D) P = B`` on the kept rows, with ``D_jj = 1 / (2 |P_j|)``."""
        lengths = _lengths(P)
        kept = np.flatnonzero(lengths)
        if len(kept):
            system = self.gram[kept].take(kept, axis=1)
            system[np.diag_indices_from(system)] += penalty / (2 * lengths[kept])
            factor = scipy.linalg.cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            P[kept] = scipy.linalg.cho_solve(factor, self.cross[kept], check_finite=False)


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("jc,jc->j", rows, rows))
