"""Ensembles of 40 SVMs with 40 features each, from openSMILE's 6,373 ComParE features filtered to 3,000, with five
seeds. They train on the benchmark clips of EmoDB, RAVDESS and TESS, and are tested on those of CREMA-D. Each half of
its speakers is in turn the pool to label and the test set. The random subset is one SVM on 1,600 of the 6,373.
"""

from collections.abc import Iterator

import pandas as pd

from sercomp.evaluation.protocol import CONTROL
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.load import load_features
from sercomp.studies import _ensemble as shared
from sercomp.studies.ensemble_selection import BUDGETS, control_runs


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    sources, target = (load_features(names, "compare", benchmark_only=True) for names in (shared.SOURCES, "cremad"))
    runs = shared.budget_runs(sources, [target], (BUDGETS[0], BUDGETS[-1]), FEWEST_SEEDS)
    predictions = pd.concat([runs, control_runs(sources, [target])])
    yield "ensemble-selection-compare", shared.budget_curves(predictions)
    rivals = [("random", "unselected"), ("random", CONTROL)]
    yield "ensemble-selection-compare-paired", shared.budget_leads(predictions, rivals)
