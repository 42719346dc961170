"""Tell a corpus whose scores are shifted from one whose class prior is uneven, without its labels.

Both move the mean score. But a shift moves all the classes' clusters together, and an uneven prior empties some.
So the scores are fitted as a Gaussian for each class: with equal shares, with free ones, and with one class alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.linalg

#: The smallest batch that is adapted to. Larger ones count as this many clips too, so one limit serves all sizes.
FEWEST_CLIPS = 50
_STEPS = 40
#: With one class there are no memberships to settle.
_SINGLE_STEPS = 8


@dataclass(frozen=True, eq=False)
class LabelShiftTest:
    """What the scores of a new corpus looked like when each source was left out in turn.

    Attributes:
        centres: Each class's mean score, around its corpus's mean.
        within: The covariance of scores within a class.
        between: The covariance, from corpus to corpus, of all the centres laid end to end.
    """

    centres: np.ndarray
    within: np.ndarray
    between: np.ndarray

    @classmethod
    def of(cls, left_out: Iterable[tuple[np.ndarray, np.ndarray]]) -> "LabelShiftTest":
        """Learn from the class scores and class numbers of corpora that the classifier had not seen."""
        centres, spreads = [], []
        for scores, codes in left_out:
            points = _contrasts(scores)
            centres.append(np.array([points[codes == code].mean(axis=0) for code in range(scores.shape[1])]))
            residuals = points - centres[-1][codes]
            spreads.append(residuals.T @ residuals / len(points))
        shifts = np.mean(centres, axis=1, keepdims=True)
        shapes, floor = centres - shifts, 1e-6 * np.var(centres) + 1e-12
        usual, (n_classes, n_directions) = shapes.mean(axis=0), shapes.shape[1:]
        within = np.mean(spreads, axis=0) + floor * np.eye(n_directions)
        # A few corpora cannot fill a covariance, so it has three parts with one variance each: the classes
        # move all together, or apart, or each alone.
        stretches = np.tensordot(shapes, usual) / (np.square(usual).sum() + floor)
        strays = shapes - stretches[:, None, None] * usual
        straying = np.mean((strays @ np.linalg.inv(within)) * strays) * n_classes / (n_classes - 1)
        between = (
            np.square(shifts).mean() * np.kron(np.ones((n_classes, n_classes)), np.eye(n_directions))
            + stretches.var() * np.outer(usual, usual)
            + straying * np.kron(np.eye(n_classes), within)
        )
        return cls(usual, within, between + floor * np.eye(len(between)))

    def evidence(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log odds against equal shares: of free shares, and of a single class. Batches may be stacked.

        The first can mistake one cluster for four close ones. The model is rough, so neither gives a probability.
        """
        alone = np.eye(scores.shape[-1])
        even, answered = alone.mean(axis=0), alone[scores.argmax(axis=-1)].mean(axis=-2)
        points = _contrasts(scores)[..., None, :, :]
        # The fits run side by side: equal shares, and free shares from two starts.
        starts = np.stack(np.broadcast_arrays(even, even, 0.9 * answered + 0.1 * even), axis=-2)
        mixed = self._fit(points, starts, np.array([[False], [True], [True]]), _STEPS)
        single = self._fit(points, np.broadcast_to(alone, (*scores.shape[:-2], *alone.shape)), False, _SINGLE_STEPS)
        return mixed[..., 1:].max(axis=-1) - mixed[..., 0], single.max(axis=-1) - mixed[..., 0]

    def _fit(self, points: np.ndarray, shares: np.ndarray, is_free: np.ndarray | bool, steps: int) -> np.ndarray:
        """Expectation-maximisation of the batch's own centres and covariance. Returns the log posterior.

        Shapes name the last axes: n clips, k classes and d directions. Those before them are batches and fits.
        ``points`` is (n, d) and ``shares`` is (k). The sources' and the batch's covariances count equally.
        """
        n_clips, centre_precision = points.shape[-2], np.linalg.inv(self.between)
        n_counted = min(FEWEST_CLIPS, n_clips)
        squares, within = points.mT @ points / n_clips, self.within  # (d, d)
        centres = self.centres + points.mean(axis=-2, keepdims=True) - (shares @ self.centres)[..., None, :]  # (k, d)
        for _ in range(steps):
            precision, moved = np.linalg.inv(within), _end_to_end(centres - self.centres)
            membership, log_density = _memberships(points, centres, precision, shares)
            counts, sums = membership.sum(axis=-1), membership @ points  # (k), (k, d)
            shares = np.where(is_free, counts, shares)
            # Each class's clips inform its own centre alone, so their precision is block-diagonal.
            blocks = np.einsum("...k,kl,...de->...kdle", counts, np.eye(len(self.centres)), precision)
            system = centre_precision + n_counted * blocks.reshape(*moved.shape, -1)  # (k d, k d)
            pull = centre_precision @ self.centres.ravel() + n_counted * _end_to_end(sums @ precision)  # (k d)
            centres = np.linalg.solve(system, pull[..., None]).reshape(centres.shape)
            scatter = squares - sums.mT @ centres - centres.mT @ (sums - counts[..., None] * centres)  # (d, d)
            within = (scatter + self.within) / 2
        shared = np.linalg.slogdet(precision)[1] - (precision * (squares + self.within)).sum(axis=(-2, -1)) / 2
        return n_counted * (log_density + shared) - ((moved @ centre_precision) * moved).sum(axis=-1) / 2


def _memberships(
    points: np.ndarray, centres: np.ndarray, precision: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (k, n) memberships, which sum to 1, and the mean log density without the part that all classes share."""
    slopes = centres @ precision  # (k, d)
    offsets = np.log(shares + 1e-9) - (slopes * centres).sum(axis=-1) / 2  # (k)
    joint = slopes @ points.mT + offsets[..., None]  # (k, n)
    top = joint.max(axis=-2, keepdims=True)
    odds = np.exp(joint - top)
    total = odds.sum(axis=-2, keepdims=True)
    return odds / (total * points.shape[-2]), (top + np.log(total)).mean(axis=(-2, -1))


def _end_to_end(by_class: np.ndarray) -> np.ndarray:
    return by_class.reshape(*by_class.shape[:-2], -1)


def _contrasts(scores: np.ndarray) -> np.ndarray:
    """Scores of k classes in the k - 1 directions that can change an answer."""
    return scores @ scipy.linalg.helmert(scores.shape[-1]).T
