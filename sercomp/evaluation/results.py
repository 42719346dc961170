"""What an experiment returns: its tables, and the summaries that follow from them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sercomp.corpora.table import EMOTIONS
from sercomp.errors import SercompError, unknown_name
from sercomp.evaluation.metrics import checked_labels, macro_f1, uar
from sercomp.evaluation.statistics import FEWEST_SEEDS, FEWEST_SPEAKERS, average, estimate_uar

#: The target of the rows that average over targets.
MEAN = "mean"
#: The columns that name a row of the results.
TRIAL_KEY = ["target", "method", "seed"]
_PREDICTION_COLUMNS = [*TRIAL_KEY, "access", "speaker", "emotion", "predicted"]
_AVERAGED = ["macro_f1", "intra_uar", "gap", "n_features"]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The outcome of `evaluate`.

    Attributes:
        results: A row per target, method and seed.
        predictions: A row per target, method, seed and clip.
        notes: What the reader must be told, such as skipped clips or missing classes.
        settings: The encoder, preprocessing and options that were used.
        models: With ``keep_models``, the fitted method by ``(target, method, seed)``. A ``labelled`` method is
            fitted once for each half of the target's speakers, and this is the second.
    """

    results: pd.DataFrame
    predictions: pd.DataFrame
    notes: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    models: dict[tuple[str, str, int], Any] = field(default_factory=dict)

    @classmethod
    def from_predictions(cls, predictions: pd.DataFrame) -> "Evaluation":
        """Score predictions that were made elsewhere. What they cannot tell, such as the gap, is NaN.

        The table has ``target``, ``method``, ``seed``, ``access``, ``speaker``, ``emotion`` and ``predicted``.
        """
        if lacking := [name for name in _PREDICTION_COLUMNS if name not in predictions or predictions[name].hasnans]:
            raise SercompError(f"Every row of the predictions needs a value for {' and '.join(lacking)}.")
        for method, predicted in predictions.groupby("method")["predicted"]:
            checked_labels(predicted, len(predicted), {*predictions["emotion"].unique(), *EMOTIONS}, str(method))
        key = ["target", "method", "access", "seed"]
        results = pd.DataFrame(
            dict(zip(key, names, strict=True))
            | {score.__name__: score(clips["emotion"], clips["predicted"]) for score in (uar, macro_f1)}
            for names, clips in predictions.groupby(key, sort=False)
        )
        unknown = dict.fromkeys(["intra_uar", "gap", "n_features", "budget"], np.nan)
        return cls(results.assign(**unknown, sources="", note=""), predictions.reset_index(drop=True))

    @classmethod
    def join(cls, parts: Iterable["Evaluation"]) -> "Evaluation":
        """Several evaluations as one, with the settings on which they agree."""
        parts = list(parts)
        results = pd.concat([part.results for part in parts], ignore_index=True)
        for target, method, seed in results.loc[results.duplicated(TRIAL_KEY), TRIAL_KEY].to_numpy():
            raise SercompError(f"Two evaluations hold {method} on {target} with seed {seed}. Rename one method.")
        settings = parts[0].settings.items()
        return cls(
            results,
            pd.concat([part.predictions for part in parts], ignore_index=True),
            tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            {name: value for name, value in settings if all(part.settings.get(name) == value for part in parts)},
            {key: model for part in parts for key, model in part.models.items()},
        )

    def where(self, **allowed: Any) -> "Evaluation":
        """Some targets, methods, seeds or levels of access, as in ``where(method=["full", "coral"], seed=0)``."""
        results, predictions = self.results, self.predictions
        for column, values in allowed.items():
            results, predictions = (rows[rows[column].isin(np.atleast_1d(values))] for rows in (results, predictions))
        if results.empty:
            raise SercompError(f"No result has {' and '.join(f'{key} {value}' for key, value in allowed.items())}.")
        kept = set(results[TRIAL_KEY].itertuples(index=False, name=None))
        models = {key: model for key, model in self.models.items() if key in kept}
        return replace(self, results=results, predictions=predictions, models=models)

    @property
    def methods(self) -> list[str]:
        return list(self.results["method"].unique())

    def summary(self) -> pd.DataFrame:
        """A row per target and method: the scores averaged over seeds, and UAR's 95% interval."""
        table = self._estimates("uar")
        table[["low", "high"]] = table[["low", "high"]].clip(0, 1)
        by_target = self.results.groupby(["target", "method"], as_index=False)[_AVERAGED].mean()
        overall = by_target.groupby("method", as_index=False)[_AVERAGED].mean().assign(target=MEAN)
        table = table.merge(pd.concat([by_target, overall]), on=["target", "method"])
        return table[["target", "method", "access", "uar", "low", "high", *_AVERAGED, "speakers", "seeds", "note"]]

    def compare(self, baseline: str = "full") -> pd.DataFrame:
        """A row per target and method: its paired lead in UAR over ``baseline``, the interval and a verdict."""
        if baseline not in self.methods:
            raise unknown_name("baseline", baseline, self.methods)
        table = self._estimates("difference", baseline)
        table.insert(3, "baseline", baseline)
        verdicts = {
            "too few speakers": table["low"].isna(),
            "too few seeds": table["seeds"] < FEWEST_SEEDS,
            "better": table["low"] > 0,
            "worse": table["high"] < 0,
        }
        return table.assign(verdict=np.select(list(verdicts.values()), list(verdicts), "no clear difference"))

    def _estimates(self, name: str, baseline: str | None = None) -> pd.DataFrame:
        """Each method's UAR, or its lead over a baseline, in a column of this name."""
        rows = [row for method in self.methods if method != baseline for row in self._rows(method, baseline)]
        columns = ["target", "method", "access", name, "low", "high", "speakers", "seeds", "note"]
        return pd.DataFrame(rows, columns=columns)

    def _rows(self, method: str, baseline: str | None) -> Iterator[tuple[Any, ...]]:
        own = self.predictions[self.predictions["method"] == method]
        other = dict(list(self.predictions[self.predictions["method"] == baseline].groupby("target")))
        access, seeds = own["access"].iloc[0], own["seed"].nunique()
        estimates, speakers = {}, {}
        for target, clips in own.groupby("target", sort=False):
            if baseline is not None and target not in other:
                raise SercompError(f"{method} cannot be compared with {baseline}, which was not tested on {target}.")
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
            yield target, method, access, estimate.value, low, high, speakers[target], seeds, note
