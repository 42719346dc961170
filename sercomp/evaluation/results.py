"""What an experiment returns: its tables, and the summaries that follow from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sercomp.errors import unknown_name
from sercomp.evaluation.statistics import FEWEST_SEEDS, FEWEST_SPEAKERS, average, estimate_uar

#: The target of the rows that average over targets.
MEAN = "mean"
_AVERAGED = ["macro_f1", "intra_uar", "gap", "n_features"]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The outcome of `evaluate`.

    Attributes:
        results: A row per target, method and seed.
        predictions: A row per target, method, seed and clip.
        notes: What the reader must be told, such as skipped clips or missing classes.
        settings: The encoder, preprocessing and options that were used.
    """

    results: pd.DataFrame
    predictions: pd.DataFrame
    notes: tuple[str, ...]
    settings: dict[str, Any]

    @property
    def methods(self) -> list[str]:
        return list(self.results["method"].unique())

    def summary(self) -> pd.DataFrame:
        """A row per target and method: the scores averaged over seeds, and UAR's 95% interval."""
        rows = [row for method in self.methods for row in self._rows(method, None)]
        table = pd.DataFrame(rows).rename(columns={"value": "uar"})
        table[["low", "high"]] = table[["low", "high"]].clip(0, 1)
        by_target = self.results.groupby(["target", "method"], as_index=False)[_AVERAGED].mean()
        overall = by_target.groupby("method", as_index=False)[_AVERAGED].mean().assign(target=MEAN)
        table = table.merge(pd.concat([by_target, overall]), on=["target", "method"])
        return table[["target", "method", "access", "uar", "low", "high", *_AVERAGED, "speakers", "seeds", "note"]]

    def compare(self, baseline: str = "full") -> pd.DataFrame:
        """A row per target and method: its paired lead in UAR over ``baseline``, the interval and a verdict."""
        if baseline not in self.methods:
            raise unknown_name("baseline", baseline, self.methods)
        rows = [row for method in self.methods if method != baseline for row in self._rows(method, baseline)]
        columns = ["target", "method", "access", "value", "low", "high", "speakers", "seeds", "note"]
        table = pd.DataFrame(rows, columns=columns).rename(columns={"value": "difference"})
        table.insert(3, "baseline", baseline)
        verdicts = {
            "too few speakers": table["low"].isna(),
            "too few seeds": table["seeds"] < FEWEST_SEEDS,
            "better": table["low"] > 0,
            "worse": table["high"] < 0,
        }
        return table.assign(verdict=np.select(list(verdicts.values()), list(verdicts), "no clear difference"))

    def _rows(self, method: str, baseline: str | None) -> Iterator[dict[str, Any]]:
        own = self.predictions[self.predictions["method"] == method]
        other = dict(list(self.predictions[self.predictions["method"] == baseline].groupby("target")))
        shared = {"method": method, "access": own["access"].iloc[0], "seeds": own["seed"].nunique()}
        estimates, speakers = {}, {}
        for target, clips in own.groupby("target", sort=False):
            estimates[target] = estimate_uar(clips, other.get(target))
            speakers[target] = clips["speaker"].nunique()
        if len(estimates) > 1:
            estimates[MEAN], speakers[MEAN] = average(list(estimates.values())), sum(speakers.values())
        for target, estimate in estimates.items():
            note = ""
            if speakers[target] < FEWEST_SPEAKERS or np.isnan(estimate.error):
                note = "too few speakers for an interval"
            elif baseline is None and estimate.error == 0:
                # No spread among these speakers is no proof that others would score alike.
                note = "all speakers score alike, so there is no interval"
            low, high = (np.nan, np.nan) if note else estimate.interval()
            yield shared | {
                "target": target,
                "value": estimate.value,
                "low": low,
                "high": high,
                "speakers": speakers[target],
                "note": note,
            }
