"""What the FSTSL studies and their chapter share."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sercomp.evaluation.protocol import CONTROL
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.featureset import FeatureSet
from sercomp.methods.cfs import CorrelationSelector
from sercomp.methods.contract import access_of, fit_with, seeded
from sercomp.methods.ensemble.feature_pool import most_correlated
from sercomp.methods.fstsl import FSTSL
from sercomp.methods.selection.pipelines import random_subset
from sercomp.studies._runs import for_each_seed, leads, run_table, scores

Transfer = tuple[FeatureSet, FeatureSet]


def filtered(transfer: Transfer, n_features: int) -> tuple[Transfer, np.ndarray]:
    """Both sides with only the features that correlate most with the sources' classes, and their columns."""
    sources, target = transfer
    columns = most_correlated(sources.X, sources.y, sources.column("corpus"), n_features)
    sources, target = (replace(side, blocks={"filtered": side.X.take(columns, axis=1)}) for side in transfer)
    return (sources, target), columns


def fit_and_test(name: str, method: Any, transfer: Transfer, seed: int = 0) -> tuple[Any, pd.DataFrame]:
    """The fitted method, which `evaluate` does not keep, and its predictions."""
    (sources, target), access = transfer, access_of(method)
    offered = {"corpus": sources.column("corpus"), "speaker": sources.column("person")}
    unlabelled = {"X_target": target.X} if access == "unlabelled" else {}
    fitted = fit_with(seeded(method, seed), sources.X, sources.y, **offered, **unlabelled)
    return fitted, run_table(target, fitted.predict(target.X), name, access, seed=seed)


def compare_on(transfer: Transfer, methods: Mapping[str, Any]) -> tuple[FSTSL, pd.DataFrame]:
    """Run each method once and the control of ``fstsl`` five times. Return its projection, and all predictions."""
    fits = {name: fit_and_test(name, method, transfer) for name, method in methods.items()}
    projection = fits["fstsl"][0][0]
    control = random_subset(int(projection.get_support().sum()))
    tables = [for_each_seed(table, FEWEST_SEEDS) for _, table in fits.values()]
    tables += [fit_and_test(CONTROL, control, transfer, seed)[1] for seed in range(FEWEST_SEEDS)]
    return projection, pd.concat(tables)


def feature_table(projection: FSTSL, transfer: Transfer) -> pd.DataFrame:
    """For each feature: its correlation with emotion, how far the target moved it, and the length of its row."""
    sources, target = transfer
    ranking = CorrelationSelector(n_features=1).fit(sources.X, sources.y, sources.column("corpus"))
    return pd.DataFrame(
        {
            "relevance": ranking.relevance_,
            "shift": (target.X.mean(axis=0) - projection.mean_) / projection.scale_,
            "weight": np.linalg.norm(projection.projection_, axis=1),
        }
    )


def comparison_tables(name: str, predictions: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Every method's score, the lead of FSTSL over each, and what the MMD term adds without the graph."""
    yield name, scores(predictions)
    pairs = [("fstsl", other) for other in predictions["method"].unique() if other != "fstsl"]
    yield f"{name}-paired", leads(predictions, [*pairs, ("fstsl-no-graph", "fstsl-sparsity-only")])
