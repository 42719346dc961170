import multiprocessing
import os
import resource
import signal
import time
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sercomp.errors import SercompError
from sercomp.evaluation import cache, grid
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.trial import run_trial
from sercomp.folders import cache_folder
from sercomp.methods.registry import METHODS, make_method

in_process = multiprocessing.get_context("fork").Process


class Mine(RidgeClassifier):
    pass


def halve(X):
    return X / 2


def write_source(text, age):
    """Change the stand-in for sercomp's source, as if ``age`` seconds ago."""
    (path := cache.PACKAGE / "method.py").write_text(text)
    os.utime(path, (time.time() - age,) * 2)
    cache.code_version.cache_clear()


@pytest.fixture(autouse=True)
def ran(tmp_path, monkeypatch):
    """The seeds of the trials that were computed, and not read."""
    seeds = []
    monkeypatch.setattr(grid, "run_trial", lambda trial: seeds.append(trial.seed) or run_trial(trial))
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    write_source("first", age=10**6)
    yield seeds
    cache.code_version.cache_clear()


def run(features, method="full", sources="ab", **options):
    options = {"seeds": 1, "jobs": 1} | options
    return evaluate(list(sources), "d", {options.pop("name", "m"): method}, features=features, **options)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.results, second.results, check_exact=True)
    pd.testing.assert_frame_equal(first.predictions, second.predictions)


def test_kept_trials_equal_computed_ones_and_only_new_seeds_run(toy, ran):
    toy.clips["sentence"] = ["03", None] * (len(toy) // 2)
    run(toy, "standard-ga", measure_gap=False)
    resumed = run(toy, "standard-ga", measure_gap=False, seeds=2)
    assert ran == [0, 1]
    assert_same(resumed, run(toy, "standard-ga", measure_gap=False, seeds=2, resume=False))
    assert ran == [0, 1, 0, 1]


def test_any_change_of_data_or_settings_runs_again(toy, ran):
    def edited(row, column, value):
        return replace(toy, clips=toy.clips.assign(**{column: toy.clips[column].mask(toy.clips.index == row, value)}))

    toy.clips["tuned_on"] = False
    nudged = toy.X.copy()
    nudged[-1, -1] += 1e-3
    changes = [
        {},
        {"features": replace(toy, blocks={"synthetic": nudged})},
        {"features": edited(0, "emotion", "sad" if toy.y[0] != "sad" else "happy")},
        {"features": edited(len(toy) - 1, "person", "toy/new")},
        {"features": edited(0, "tuned_on", True)},
        {"sources": "ac"},
        {"emotions": ["angry", "sad"]},
        {"measure_gap": False},
        {"budget": 7},
        {"name": "other"},
        {"method": make_method("full").set_params(penalty=0.5)},
        {"method": RidgeClassifier(1.0)},
        {"method": RidgeClassifier(2.0)},
    ]
    for change in changes * 2:
        run(**{"features": toy} | change)
    assert len(ran) == len(changes)


def test_changed_code_or_libraries_run_again(toy, ran, monkeypatch):
    run(toy)
    write_source("second", age=10**6)
    run(toy)
    monkeypatch.setattr(cache, "version", lambda name: "99")
    cache.code_version.cache_clear()
    run(toy)
    assert len(ran) == 3


def test_code_edited_under_a_running_program_is_not_credited_with_its_results(toy):
    write_source("second", age=0.01)
    run(toy)
    assert not list(cache_folder().rglob("*.gz"))


@pytest.mark.parametrize("step", [Mine(), FunctionTransformer(halve), FunctionTransformer(lambda X: X)])
def test_the_users_own_code_always_runs(toy, ran, step):
    method = step if isinstance(step, Mine) else make_pipeline(step, RidgeClassifier())
    run(toy, method)
    run(toy, method)
    assert len(ran) == 2


@pytest.mark.parametrize("name", METHODS)
def test_every_named_method_can_be_kept(name):
    assert cache.libraries_of(make_method(name)) is not None


def test_kill_9_loses_no_finished_trial(toy, ran):
    def until_killed():
        grid.run_trial = lambda trial: run_trial(trial) if trial.seed < 2 else os.kill(os.getpid(), signal.SIGKILL)
        run(toy, seeds=4)

    (process := in_process(target=until_killed)).start()
    process.join()
    assert process.exitcode == -9
    resumed = run(toy, seeds=4)
    assert ran == [2, 3]
    assert_same(resumed, run(toy, seeds=4, resume=False))


def test_a_full_disk_leaves_no_half_trial_and_a_damaged_one_runs_again(toy, ran):
    def on_full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        with pytest.raises(SercompError, match="Free some space"):
            run(toy, seeds=2)

    first = run(toy)
    (process := in_process(target=on_full_disk)).start()
    process.join()
    assert process.exitcode == 0
    (path,) = cache_folder().glob("trials/*/*")
    assert cache.read_trial(path)
    os.truncate(path, 200)
    assert_same(run(toy), first)
    assert ran == [0, 0]
