"""Summaries of runs that were made one by one, so that they could share work."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sercomp.evaluation.results import Evaluation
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
