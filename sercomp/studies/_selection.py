"""The comparison of the selection methods that the scenario studies share."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from sercomp.evaluation.protocol import CONTROL, evaluate
from sercomp.evaluation.results import Evaluation

METHODS = ("full", "standard-ga", "generalization-ga", "generalization-ga-strict", "generalization-pso")


def compare_selections(scenario: str) -> Evaluation:
    return evaluate(scenario=scenario, methods=METHODS)


def tables_of(name: str, evaluation: Evaluation) -> Iterator[tuple[str, pd.DataFrame]]:
    """The summary, and each method paired with all features, with standard selection and with its own control."""
    yield name, evaluation.summary()
    pairs = [evaluation.compare(baseline).query("method in @METHODS") for baseline in ("full", "standard-ga")]
    for method in METHODS[1:]:
        control = CONTROL if method == "generalization-ga" else f"{CONTROL}:{method}"
        pairs.append(only(evaluation, "method", [method, control]).compare(control).assign(baseline=CONTROL))
    yield f"{name}-paired", pd.concat(pairs)


def only(evaluation: Evaluation, column: str, values: list[str]) -> Evaluation:
    results, predictions = (table[table[column].isin(values)] for table in (evaluation.results, evaluation.predictions))
    return replace(evaluation, results=results, predictions=predictions)
