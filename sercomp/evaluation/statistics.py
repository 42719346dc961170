"""Intervals and paired comparisons that resample speakers and seeds, never clips."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from sercomp.errors import SercompError

FEWEST_SPEAKERS = 5
FEWEST_SEEDS = 5
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A UAR or a difference of UARs, with its standard error and degrees of freedom."""

    value: float
    error: float
    freedom: float

    def interval(self) -> tuple[float, float]:
        """The 95% interval. Student's t widens it when there are few speakers."""
        reach = stats.t.ppf(0.975, self.freedom) * self.error if self.error != 0 else 0.0
        return self.value - reach, self.value + reach


def estimate_uar(predictions: pd.DataFrame, minus: pd.DataFrame | None = None) -> Estimate:
    """Estimate one method's UAR on one corpus, averaged over seeds, or its paired lead over another method.

    The tables have the columns ``speaker``, ``emotion``, ``predicted`` and, for several runs, ``seed``.
    """
    hits, counts = _tally(predictions)
    if minus is not None:
        known = (rows.filter(["seed", "speaker", "emotion", "id"]).dropna(axis=1) for rows in (predictions, minus))
        names = pd.Index.intersection(*(rows.columns for rows in known))
        own, other = (np.sort(pd.util.hash_pandas_object(rows[names], index=False)) for rows in (predictions, minus))
        if not np.array_equal(own, other):
            raise SercompError("A paired comparison needs both methods on the same clips and seeds.")
        hits = hits - _tally(minus)[0]
    n_seeds, n_speakers, _ = hits.shape
    value = float((hits.mean(axis=0).sum(axis=0) / counts.sum(axis=0)).mean())
    if n_speakers < 2:
        return Estimate(value, np.nan, np.nan)
    rng = np.random.default_rng(0)
    speakers = resample_speakers(counts, rng)
    seeds = rng.multinomial(n_seeds, np.full(n_seeds, 1 / n_seeds), len(speakers)) / n_seeds
    draws = (np.einsum("br,rbc->bc", seeds, speakers @ hits) / (speakers @ counts)).mean(axis=1)
    # The bootstrap's variance is too small by (n - 1) / n, which matters with ten speakers.
    error = float(np.sqrt(draws.var() * n_speakers / (n_speakers - 1)))
    return Estimate(value, error if error > 1e-12 else 0.0, n_speakers - 1)


def average(estimates: list[Estimate]) -> Estimate:
    """The mean over corpora, with Welch's degrees of freedom. It speaks for these corpora only."""
    variances = np.array([estimate.error for estimate in estimates]) ** 2
    spread = np.sum(variances**2 / [estimate.freedom for estimate in estimates])
    return Estimate(
        float(np.mean([estimate.value for estimate in estimates])),
        float(np.sqrt(variances.sum()) / len(estimates)),
        float(variances.sum() ** 2 / spread) if spread > 0 else np.nan,
    )


def uar_with_interval(predictions: pd.DataFrame) -> pd.Series:
    """``uar``, ``low`` and ``high`` of one method on one corpus. Too few speakers give no interval."""
    estimate = estimate_uar(predictions)
    enough = predictions["speaker"].nunique() >= FEWEST_SPEAKERS
    low, high = np.clip(estimate.interval(), 0, 1) if enough else (np.nan, np.nan)
    return pd.Series({"uar": estimate.value, "low": low, "high": high})


def _tally(predictions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Right answers by seed, speaker and class, and clips by speaker and class."""
    seeds = predictions["seed"] if "seed" in predictions else pd.Series(0, predictions.index)
    columns = (seeds, predictions["speaker"], predictions["emotion"])
    index = tuple(pd.factorize(column, sort=True)[0] for column in columns)
    hits, counts = np.zeros((2, *(codes.max() + 1 for codes in index)))
    np.add.at(hits, index, (predictions["emotion"] == predictions["predicted"]).to_numpy(float))
    np.add.at(counts, index, 1)
    return hits, counts.mean(axis=0)


def resample_speakers(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How often each speaker is drawn in each resample. One that loses a class is drawn again."""
    n_speakers = len(counts)
    kept = np.empty((0, n_speakers))
    while len(kept) < _RESAMPLES:
        drawn = rng.multinomial(n_speakers, np.full(n_speakers, 1 / n_speakers), _RESAMPLES)
        kept = np.vstack([kept, drawn[(drawn @ counts > 0).all(axis=1)]])
    return kept[:_RESAMPLES]
