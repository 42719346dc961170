"""The shapes in which studies record an evaluation."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sercomp.evaluation.results import MEAN, Evaluation
from sercomp.features.featureset import FeatureSet

Tables = Iterable[tuple[str, pd.DataFrame]]


def scores(evaluation: Evaluation) -> pd.DataFrame:
    """UAR and its interval for each target and method, and on average."""
    return evaluation.summary()[["target", "method", "access", "uar", "low", "high"]]


def leads(evaluation: Evaluation, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """The paired lead of the first method of each pair over the second."""
    tables = [evaluation.where(method=list(pair)).compare(pair[1]) for pair in pairs]
    return pd.concat(tables)[["target", "method", "access", "baseline", "difference", "low", "high"]]


def compared(name: str, evaluation: Evaluation, pairs: Iterable[tuple[str, str]], **labels: object) -> Tables:
    yield name, scores(evaluation).assign(**labels)
    yield f"{name}-paired", leads(evaluation, pairs).assign(**labels)


def gathered(parts: Tables) -> Tables:
    """Join the parts that have the same name."""
    parts = list(parts)
    return [(wanted, pd.concat(table for name, table in parts if name == wanted)) for wanted in dict(parts)]


def means(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["target"] == MEAN]


def stacked(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """One table, with each part's name in a first column."""
    return pd.concat(tables, names=[column]).reset_index(column)


def by_scenario(runs: Mapping[str, Evaluation], table_of: Callable[[Evaluation], pd.DataFrame]) -> pd.DataFrame:
    """One table of all scenarios, in which one with a lone target also has its rows for the mean."""
    tables = {name: table_of(run) for name, run in runs.items()}
    whole = {name: t if len(means(t)) else pd.concat([t, t.assign(target=MEAN)]) for name, t in tables.items()}
    return stacked(whole, "scenario")


def for_each_seed(evaluation: Evaluation, seeds: int) -> Evaluation:
    """Repeat one run of methods that have no randomness, so that they pair with those that have."""
    results, predictions = (
        pd.concat([table.assign(seed=seed) for seed in range(seeds)])
        for table in (evaluation.results, evaluation.predictions)
    )
    return replace(evaluation, results=results, predictions=predictions)


def prediction_rows(target: FeatureSet, predicted: np.ndarray, method: str, access: str, seed: int) -> pd.DataFrame:
    """Further answers of a fitted model, with the columns that `evaluate` gives its predictions."""
    run = {"target": target.corpora[0], "method": method, "access": access, "seed": seed, "predicted": predicted}
    return target.clips[["id", "speaker", "emotion"]].assign(**run)
