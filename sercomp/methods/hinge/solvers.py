"""Two solvers for a linear SVM with the hinge loss. Both visit one clip at a time, so they are compiled."""

import warnings

import numpy as np
from numba import njit
from sklearn.exceptions import ConvergenceWarning

_MOST_PASSES = 100_000


def dual_descent(
    X: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    old_scores: np.ndarray | float = 0.0,
    tolerance: float = 0.01,
    start: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise ``|w|^2 / 2 + sum(costs * hinge(signs * (old_scores + X w)))`` by dual coordinate descent.

    Returns ``w`` and the dual weights ``alpha``, which are above 0 for the support vectors. It stops when no margin
    is more than ``tolerance`` from its optimality condition. ``start`` is the ``alpha`` of a similar problem.
    """
    X, signs = np.ascontiguousarray(X, np.float32), np.ascontiguousarray(signs, float)
    alpha = np.zeros(len(X)) if start is None else np.minimum(start, costs)
    w = np.zeros(X.shape[1])
    if not _descend(X, signs, 1 - signs * old_scores, np.ascontiguousarray(costs, float), alpha, w, tolerance):
        warnings.warn("The hinge SVM did not converge. Raise its penalty.", ConvergenceWarning, stacklevel=2)
    return w, alpha


@njit(cache=True)
def pegasos(
    w: np.ndarray, X: np.ndarray, signs: np.ndarray, visits: np.ndarray, penalty: float, first_step: int
) -> np.ndarray:
    """Continue ``w = (1 - 1/t) w + [y w'x < 1] y x / (penalty t)`` from ``t = first_step``, over the rows ``visits``.

    At ``t = 1`` the first factor is 0, so starting there erases ``w``.
    """
    # Tracking penalty * t * w turns the shrinking into a change of scale, so most steps write nothing.
    steps_done = first_step - 1
    total = penalty * steps_done * w
    for i in visits:
        if steps_done == 0 or signs[i] * _dot(X[i], total) < penalty * steps_done:
            _add(total, signs[i], X[i])
        steps_done += 1
    return total / (penalty * steps_done)


@njit(cache=True, fastmath=True)
def _descend(
    X: np.ndarray,
    signs: np.ndarray,
    wanted: np.ndarray,
    costs: np.ndarray,
    alpha: np.ndarray,
    w: np.ndarray,
    tolerance: float,
) -> bool:
    n_clips = len(X)
    squares, order = np.empty(n_clips), np.empty(n_clips, np.int64)
    for i in range(n_clips):
        squares[i], order[i] = max(_dot(X[i], X[i]), 1e-30), i
        if alpha[i] > 0:
            _add(w, alpha[i] * signs[i], X[i])
    # This seeds Numba's own generator, not NumPy's.
    np.random.seed(0)
    n_active, slack = n_clips, 1e30
    for _ in range(_MOST_PASSES):
        worst, n_kept = 0.0, 0
        for place in range(n_active):
            drawn = place + int(np.random.random() * (n_active - place))
            i, order[drawn] = order[drawn], order[place]
            order[place] = i
            shortfall = wanted[i] - signs[i] * _dot(X[i], w)
            # A clip that is firmly at a bound sits out until the rest have settled.
            if (alpha[i] == 0 and shortfall < -slack) or (alpha[i] == costs[i] and shortfall > slack):
                continue
            order[place], order[n_kept] = order[n_kept], i
            n_kept += 1
            stepped = min(max(alpha[i] + shortfall / squares[i], 0.0), costs[i])
            if stepped != alpha[i]:
                _add(w, (stepped - alpha[i]) * signs[i], X[i])
                alpha[i], worst = stepped, max(worst, abs(shortfall))
        if worst >= tolerance:
            n_active, slack = n_kept, worst
        elif n_active < n_clips:
            n_active, slack = n_clips, tolerance
        else:
            return True
    return False


@njit(cache=True, fastmath=True)
def _dot(x: np.ndarray, w: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * w[j]
    return total


@njit(cache=True, fastmath=True)
def _add(w: np.ndarray, step: float, x: np.ndarray) -> None:
    for j in range(len(x)):
        w[j] += step * x[j]
