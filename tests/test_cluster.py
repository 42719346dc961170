"""A real Dask scheduler and workers, as separate processes on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sercomp import cluster
from sercomp.cli import main
from sercomp.cluster import on_cluster
from sercomp.errors import SercompError
from sercomp.evaluation import cache, grid
from sercomp.evaluation.protocol import evaluate
from sercomp.features.encoder import QUICK_ENCODER, Encoder
from sercomp.features.extract import extract
from sercomp.methods.registry import make_method

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
#: Seconds. The scheduler reads nothing while it imports torch, which on a loaded machine outlasts Dask's 30.
PATIENCE = 300
LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file scheduler.json"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Three workers, which like those on other machines have their own copy of the package."""
    folder = tmp_path_factory.mktemp("cluster")
    shutil.copytree(cache.PACKAGE, folder / "sercomp", ignore=shutil.ignore_patterns("packed"))
    cache.code_version.cache_clear()
    cache.code_version()
    with ExitStack() as cleanup:
        patch = cleanup.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(cluster, "CONNECT_SECONDS", PATIENCE)
        for kind in ("tcp", "connect"):
            patch.setenv(f"DASK_DISTRIBUTED__COMM__TIMEOUTS__{kind.upper()}", f"{PATIENCE}s")
            cleanup.enter_context(dask.config.set({f"distributed.comm.timeouts.{kind}": f"{PATIENCE}s"}))
        for role in ("scheduler --port 0", *["worker --nthreads 2 --no-nanny --local-directory ."] * 3):
            command = [sys.executable, "-m", "dask", *role.split(), *LOOPBACK.split()]
            process = cleanup.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            cleanup.callback(process.kill)
        with distributed.Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(3, timeout=PATIENCE)
            yield client


def killing_one_worker(flag):
    """A function that passes its argument on, except that the first worker to call it dies by kill -9."""
    home = os.getpid()

    def passing(value):
        if os.getpid() != home:
            with suppress(FileExistsError):
                flag.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
        return value

    return passing


def test_the_grid_gives_the_same_tables_when_a_worker_is_killed(client, toy, tmp_path):
    fatal = make_pipeline(FunctionTransformer(killing_one_worker(tmp_path / "killed")), make_method("full"))
    methods = {"generalization-ga": "generalization-ga", "fatal": fatal}
    options = {"features": toy, "seeds": 2, "measure_gap": False, "resume": False}
    before = len(client.nthreads())
    remote = evaluate(["a", "b"], ["c", "d"], methods, scheduler=client.scheduler.address, **options)
    assert len(client.nthreads()) == before - 1
    local = evaluate(["a", "b"], ["c", "d"], methods, jobs=1, **options)
    pd.testing.assert_frame_equal(remote.results, local.results, check_exact=True)
    pd.testing.assert_frame_equal(remote.predictions, local.predictions)


def test_extraction_gives_the_same_features_when_a_worker_is_killed(client, real_clips, tmp_path, monkeypatch):
    passing = killing_one_worker(tmp_path / "killed")

    class Opening(Encoder):
        blocks, identity = ("first",), {}

        def encode(self, speech):
            return {"first": passing(speech[:100])}

    clips = real_clips("emodb").head(8).assign(end=[0.1, *[None] * 7])
    before = len(client.nthreads())
    with on_cluster(client):
        remote = extract(clips, Opening())
    assert len(client.nthreads()) == before - 1
    monkeypatch.setenv("SERCOMP_CACHE", str(tmp_path / "another"))
    local = extract(clips, Opening())
    assert len(local) == 7
    assert np.array_equal(remote.X, local.X)
    assert remote.notes == local.notes


def test_a_worker_with_other_code_is_refused(client, toy, monkeypatch):
    monkeypatch.setattr(grid, "code_version", lambda: "another")
    with pytest.raises(SercompError, match="another sercomp"):
        evaluate("a", "d", "full", features=toy, seeds=1, scheduler=client)


def test_an_absent_scheduler_or_dask_gets_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        command = ["evaluate", "--sources", "tess", "--targets", "emodb", "--out", str(tmp_path)]
        command += ["--encoder", QUICK_ENCODER, "--scheduler", f"tcp://127.0.0.1:{reserved.getsockname()[1]}"]
        assert main(command) == 2
        assert "No Dask scheduler answers" in capsys.readouterr().err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert main(command) == 2
        assert "sercomp[cluster]" in capsys.readouterr().err
