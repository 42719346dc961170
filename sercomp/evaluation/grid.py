"""Run the trials of an experiment on the local cores or on a cluster, and keep each as it finishes."""

import logging
import pickle
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import cache
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from sercomp.cluster import active_client
from sercomp.errors import SercompError
from sercomp.evaluation.cache import code_version, is_edited, read_trial, trial_paths, write_trial
from sercomp.evaluation.trial import Outcome, Trial, run_trial
from sercomp.features.featureset import FeatureSet

log = logging.getLogger(__name__)
#: A trial's place in the grid, and its outcomes.
Numbered = tuple[int, list[Outcome]]
#: Methods seed generators that belong to the whole process, so a worker's threads take turns.
_turn = threading.Lock()


def run_grid(trials: Sequence[Trial], jobs: int = -1, resume: bool = True) -> list[Outcome]:
    """Return the outcomes of all trials, in order. With ``resume``, trials that were kept are not run again."""
    paths = trial_paths(trials)
    done = {number: kept for number, path in paths.items() if resume and (kept := read_trial(path))}
    if done:
        log.info(f"{len(done)} of the {len(trials)} trials were finished before.")
    if waiting := {number: trial for number, trial in enumerate(trials) if number not in done}:
        client = active_client()
        with closing(_on_cores(waiting, jobs) if client is None else _on_workers(waiting, client)) as finished:
            bar = tqdm(finished, "evaluate", len(trials), initial=len(done), unit="trial", leave=False, disable=None)
            for number, outcomes in bar:
                if number in paths and not is_edited():
                    write_trial(paths[number], outcomes)
                done[number] = outcomes
    return [outcome for number in sorted(done) for outcome in done[number]]


def _run_numbered(number: int, trial: Trial) -> Numbered:
    # One thread, because the number of threads changes the last bits of a sum, and so a search's path.
    with threadpool_limits(1):
        return number, run_trial(trial)


def _on_cores(trials: Mapping[int, Trial], jobs: int) -> Generator[Numbered, None, None]:
    n_processes = min(joblib.effective_n_jobs(jobs), len(trials))
    parallel = joblib.Parallel(n_processes, return_as="generator_unordered", batch_size=1)
    try:
        yield from parallel(joblib.delayed(_run_numbered)(number, trial) for number, trial in trials.items())
    except TerminatedWorkerError as error:
        raise SercompError(
            "A process was killed, most likely for want of memory. Run again with fewer jobs; finished trials are kept."
        ) from error


def _on_workers(trials: Mapping[int, Trial], client: Any) -> Generator[Numbered, None, None]:
    """Each feature set is one task, which all the trials that use it depend on, so it is sent once."""
    import cloudpickle
    from distributed import as_completed

    # Sent as bytes, so that the scheduler need not import the user's method.
    @cache
    def sent(features: FeatureSet) -> Any:
        return client.submit(pickle.loads, pickle.dumps(features), pure=False)

    code, running = code_version(), []
    for number, trial in trials.items():
        settings = {name: value for name, value in vars(trial).items() if name not in ("sources", "targets")}
        data = map(sent, (trial.sources, *trial.targets))
        running.append(client.submit(_run_on_worker, code, number, cloudpickle.dumps(settings), *data, pure=False))
    try:
        yield from (future.result() for future in as_completed(running, loop=client.loop))
    finally:
        for future in running:
            future.release()


def _run_on_worker(code: str, number: int, settings: bytes, sources: FeatureSet, *targets: FeatureSet) -> Numbered:
    if code != code_version() or is_edited():
        raise SercompError(
            "A Dask worker runs another sercomp, Python or library version than this program, or its code changed "
            "after it started. Install the same ones, then restart both."
        )
    with _turn:
        return _run_numbered(number, Trial(sources, targets, **pickle.loads(settings)))
