"""Tell a corpus whose scores are shifted from one whose classes are unevenly mixed, without its labels.

Both move the mean score. But a shift moves all the classes' clusters together, and an uneven mix empties some.
So the scores are fitted as a Gaussian for each class, once with equal shares and once with free ones.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from scipy import stats

#: The model is only roughly true, so however many clips there are, they count as this many at most.
_MOST_EVIDENCE = 60
#: The sources' covariance within a class counts as this many clips.
_PRIOR_CLIPS = 20
#: A corpus's classes may lie closer together or further apart than the sources', by a factor with this deviation.
_CONTRAST_DEVIATION = 0.3
#: Each class also strays on its own, with this share of the covariance within a class.
_STRAYING = 0.1
_STEPS = 40


@dataclass(frozen=True, eq=False)
class MixTest:
    """What the scores of a new corpus looked like when each source played that part.

    Attributes:
        centres: Each class's mean score, around its corpus's mean.
        within: The covariance of scores within a class.
        shift: The variance, in each direction, of a corpus's mean score.
    """

    centres: np.ndarray
    within: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, rehearsals: list[tuple[np.ndarray, np.ndarray]]) -> "MixTest":
        """Learn from the class scores and class numbers of corpora that the classifier had not seen."""
        centres, within = [], []
        for scores, codes in rehearsals:
            points = _contrasts(scores)
            centres.append(np.array([points[codes == code].mean(axis=0) for code in range(scores.shape[1])]))
            residuals = points - centres[-1][codes]
            within.append(residuals.T @ residuals / len(points))
        shifts = np.mean(centres, axis=1)
        floor = 1e-6 * np.var(centres) + 1e-12
        return cls(
            np.mean(centres, axis=0) - shifts.mean(axis=0),
            np.mean(within, axis=0) + floor * np.eye(shifts.shape[1]),
            np.asarray(np.square(shifts).mean() + floor),
        )

    def p_value(self, scores: np.ndarray) -> float:
        """The likelihood-ratio test of equal shares. The model is rough, so read it as a score, not a chance."""
        points, n_classes = _contrasts(scores), scores.shape[1]
        even, answered = np.full(n_classes, 1 / n_classes), np.eye(n_classes)[scores.argmax(axis=1)].mean(axis=0)
        free = max(self._fit(points, start, True) for start in (even, 0.9 * answered + 0.1 * even))
        return float(stats.chi2.sf(2 * (free - self._fit(points, even, False)), n_classes - 1))

    def one_cluster_odds(self, scores: np.ndarray) -> float:
        """The odds of a single class against equal shares. `p_value` can mistake one cluster for four close ones."""
        points, alone = _contrasts(scores), np.eye(scores.shape[1])
        single = max(self._fit(points, shares, False) for shares in alone)
        return float(np.exp(single - self._fit(points, alone.mean(axis=0), False)))

    def _fit(self, points: np.ndarray, shares: np.ndarray, free_shares: bool) -> float:
        """Expectation-maximisation of the corpus's own centres and covariance. Returns the log posterior."""
        n_counted, usual = min(_MOST_EVIDENCE, len(points)), self.centres.ravel()
        weight, centre_precision = n_counted / len(points), np.linalg.inv(self._centre_covariance())
        centres, within = self.centres + points.mean(axis=0) - shares @ self.centres, self.within
        residuals = points[:, None] - centres
        for _ in range(_STEPS):
            precision, moved = np.linalg.inv(within), centres.ravel() - usual
            log_scale = np.linalg.slogdet(precision)[1]
            joint = (log_scale - ((residuals @ precision) * residuals).sum(axis=2)) / 2 + np.log(shares + 1e-9)
            likelihood = np.logaddexp.reduce(joint, axis=1, keepdims=True)
            posterior = (
                weight * likelihood.sum()
                - moved @ centre_precision @ moved / 2
                + _PRIOR_CLIPS * (log_scale - np.trace(precision @ self.within)) / 2
            )
            membership = np.exp(joint - likelihood)
            if free_shares:
                shares = membership.mean(axis=0)
            system = centre_precision + np.kron(np.diag(weight * membership.sum(axis=0)), precision)
            pull = centre_precision @ usual + weight * (membership.T @ points @ precision).ravel()
            centres = np.linalg.solve(system, pull).reshape(centres.shape)
            residuals = points[:, None] - centres
            scatter = np.tensordot(membership[..., None] * residuals, residuals, ((0, 1), (0, 1)))
            within = (weight * scatter + _PRIOR_CLIPS * self.within) / (n_counted + _PRIOR_CLIPS)
        return float(posterior)

    def _centre_covariance(self) -> np.ndarray:
        """How a corpus's class centres differ from the usual ones: all together, in contrast, and each alone."""
        n_classes, n_directions = self.centres.shape
        return (
            self.shift * np.kron(np.ones((n_classes, n_classes)), np.eye(n_directions))
            + _CONTRAST_DEVIATION**2 * np.outer(self.centres, self.centres)
            + _STRAYING * np.kron(np.eye(n_classes), self.within)
        )


def _contrasts(scores: np.ndarray) -> np.ndarray:
    """Scores of k classes in the k - 1 directions that can change an answer."""
    return scores @ scipy.linalg.helmert(scores.shape[1]).T
