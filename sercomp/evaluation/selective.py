"""Scores of a classifier that may abstain, with intervals over speakers.

The tables have a row for each answer, with ``speaker``, ``emotion``, ``predicted`` and, for kappa, ``votes_*``.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sercomp.errors import SercompError
from sercomp.evaluation.statistics import FEWEST_SPEAKERS, Estimate, resample_speakers

Interval = tuple[float, float, float]


def fleiss_kappa(votes: np.ndarray) -> float:
    """Listeners' agreement beyond chance, from a clips-by-categories array of counts. Clips may differ in listeners."""
    return float(_kappa(_agreement_terms(votes).sum(axis=0)))


def _agreement_terms(votes: np.ndarray) -> np.ndarray:
    """For each clip, the share of pairs of listeners who agree, and then its shares of the votes."""
    votes = np.asarray(votes, float)
    listeners = votes.sum(axis=1)
    if not (len(votes) and (listeners >= 2).all()):
        raise SercompError("Fleiss' kappa needs the votes of at least two listeners for every clip.")
    agreeing = (votes * (votes - 1)).sum(axis=1) / (listeners * (listeners - 1))
    return np.column_stack([agreeing, votes / listeners[:, None]])


def _kappa(sums: np.ndarray) -> np.ndarray:
    means = sums / sums[..., 1:].sum(axis=-1, keepdims=True)
    chance = (means[..., 1:] ** 2).sum(axis=-1)
    return (means[..., 0] - chance) / (1 - chance)


def _macro_f1(sums: np.ndarray) -> np.ndarray:
    return (2 * sums[..., 0, :] / np.maximum(sums[..., 1, :], 1)).mean(axis=-1)


class SelectiveScores:
    """Score any choice of accepted answers. Each score is a value and the ends of its 95% interval."""

    def __init__(self, answers: pd.DataFrame) -> None:
        self._answers = answers
        self._members = pd.get_dummies(answers["speaker"], dtype=float).to_numpy().T
        classes = np.unique(answers["emotion"].to_numpy(str))
        real, said = (answers[column].to_numpy(str)[:, None] == classes for column in ("emotion", "predicted"))
        self._wrong = ~(real & said).any(axis=1)
        self._f1_terms = np.stack([real & said, real.astype(float) + said], axis=1)
        self._draws = resample_speakers(self._members @ real, np.random.default_rng(0))

    def risk(self, accepted: np.ndarray) -> Interval:
        """The share of accepted answers that are wrong."""
        terms = np.column_stack([self._wrong, np.ones(len(self._wrong))])
        return self._interval(lambda kept, _: kept[..., 0] / kept[..., 1], terms, accepted)

    def macro_f1(self, accepted: np.ndarray) -> Interval:
        """Macro-F1 of the accepted answers. A class that is wholly rejected scores 0."""
        return self._interval(lambda kept, _: _macro_f1(kept), self._f1_terms, accepted)

    def f1_gain(self, accepted: np.ndarray) -> Interval:
        """The rise in macro-F1, as a share of the macro-F1 of all answers."""
        return self._interval(lambda kept, rest: _macro_f1(kept) / _macro_f1(kept + rest) - 1, self._f1_terms, accepted)

    def kappa(self, accepted: np.ndarray) -> Interval:
        return self._interval(lambda kept, _: _kappa(kept), self._agreement(), accepted)

    def kappa_lead(self, accepted: np.ndarray) -> Interval:
        """Kappa of the accepted clips minus kappa of the rejected ones."""
        return self._interval(lambda kept, rest: _kappa(kept) - _kappa(rest), self._agreement(), accepted)

    def _agreement(self) -> np.ndarray:
        return _agreement_terms(self._answers.filter(like="votes_").to_numpy())

    def _interval(
        self, score: Callable[[np.ndarray, np.ndarray], np.ndarray], terms: np.ndarray, accepted: np.ndarray
    ) -> Interval:
        """``score`` takes the sums of ``terms`` over the accepted and over the rejected answers."""
        accepted = np.asarray(accepted, bool)
        if not accepted.any():
            return np.nan, np.nan, np.nan
        by_speaker = [np.tensordot(self._members[:, side], terms[side], 1) for side in (accepted, ~accepted)]
        value, n_speakers = float(score(*(sums.sum(axis=0) for sums in by_speaker))), len(self._members)
        if self._members[:, accepted].any(axis=1).sum() < FEWEST_SPEAKERS:
            return value, np.nan, np.nan
        # A resample may draw only speakers with nothing accepted.
        with np.errstate(invalid="ignore", divide="ignore"):
            draws = score(*(np.tensordot(self._draws, sums, 1) for sums in by_speaker))
        error = float(np.sqrt(np.nanvar(draws) * n_speakers / (n_speakers - 1)))
        return value, *Estimate(value, error, n_speakers - 1).interval()
