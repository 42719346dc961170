"""What studies share: runs that are made one by one, so that they can share work, and their summaries."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sercomp.evaluation.guards import require_separate, without_duplicates
from sercomp.evaluation.results import MEAN, Evaluation
from sercomp.evaluation.scenarios import SCENARIOS
from sercomp.evaluation.trial import fit_method
from sercomp.features.featureset import FeatureSet


def run_table(target: FeatureSet, predicted: np.ndarray, method: str, access: str, **more: object) -> pd.DataFrame:
    """One run's predictions, with the columns that `evaluate` gives them."""
    cell = {"target": target.corpora[0], "method": method, "access": access, "predicted": predicted}
    return target.clips[["id", "speaker", "emotion"]].assign(**cell, **more)


def as_evaluation(predictions: pd.DataFrame) -> Evaluation:
    """An evaluation that knows UAR and its intervals, and nothing else."""
    cells = predictions[["target", "method", "access", "seed"]].drop_duplicates()
    unknown = dict.fromkeys(["macro_f1", "intra_uar", "gap", "n_features"], np.nan)
    return Evaluation(cells.assign(**unknown), predictions, (), {})


def scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """UAR and its interval for each target and method, and on average."""
    return as_evaluation(predictions).summary()[["target", "method", "access", "uar", "low", "high"]]


def leads(predictions: pd.DataFrame, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """The paired lead of the first method of each pair over the second."""
    tables = [as_evaluation(predictions[predictions["method"].isin(pair)]).compare(pair[1]) for pair in pairs]
    return pd.concat(tables)[["target", "method", "access", "baseline", "difference", "low", "high"]]


def for_each_seed(predictions: pd.DataFrame, seeds: int) -> pd.DataFrame:
    """Repeat a run that has no randomness, so that it pairs with runs that have."""
    return pd.concat([predictions.assign(seed=seed) for seed in range(seeds)])


def joined(parts: Iterable[Evaluation]) -> Evaluation:
    results, predictions = zip(*((part.results, part.predictions) for part in parts), strict=True)
    return Evaluation(pd.concat(results), pd.concat(predictions), (), {})


def by_scenario(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, in which a scenario with a lone target also has its rows for the mean."""
    whole = {
        name: table if MEAN in set(table["target"]) else pd.concat([table, table.assign(target=MEAN)])
        for name, table in tables.items()
    }
    return pd.concat(whole, names=["scenario"]).reset_index("scenario")


def sample(features: FeatureSet, n_each: int) -> FeatureSet:
    """A fixed sample of each emotion in each corpus. Fingerprints are hashes, so their order is a random one."""
    return features.take(features.clips.groupby(["corpus", "emotion"])["fingerprint"].rank() <= n_each)


def fitted_on(sources: FeatureSet, estimator: Any, seed: int = 0) -> Any:
    """A copy of a method that needs nothing of the target, fitted as `evaluate` would fit it."""
    with threadpool_limits(1):
        return fit_method(estimator, sources, seed)


def split_transfer(features: FeatureSet, source_names: Sequence[str], name: str) -> tuple[FeatureSet, FeatureSet]:
    """The sources and the target of one transfer, checked as `evaluate` would check them."""
    sources, target = without_duplicates(features.where(corpus=source_names)), features.where(corpus=name)
    require_separate(sources, target)
    return sources, target


def leaving_one_out(features: FeatureSet) -> Iterator[tuple[FeatureSet, FeatureSet]]:
    """The sources and the target of each leave-one-out transfer whose target is among the features."""
    for source_names, (name,) in SCENARIOS["leave-one-out"]:
        if name in features.corpora:
            yield split_transfer(features, source_names, name)
