"""Run the cells of an experiment on the local cores."""

from collections.abc import Sequence

import joblib
from tqdm import tqdm

from sercomp.evaluation.trial import Outcome, Trial, run_trial


def run_grid(trials: Sequence[Trial], jobs: int = -1) -> list[Outcome]:
    """Return the outcomes of all trials, in order."""
    parallel = joblib.Parallel(min(joblib.effective_n_jobs(jobs), len(trials)), return_as="generator")
    finished = parallel(joblib.delayed(run_trial)(trial) for trial in trials)
    progress = tqdm(finished, "evaluate", len(trials), unit="run", leave=False, disable=None)
    return [outcome for outcomes in progress for outcome in outcomes]
