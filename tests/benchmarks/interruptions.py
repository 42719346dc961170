"""Whisper-tiny on real speech: what kill -9, a second run and a full disk cost, and whether Dask agrees."""

import logging
import multiprocessing
import os
import resource
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from sercomp.cluster import on_cluster
from sercomp.corpora.locate import clips_on_disk
from sercomp.errors import SercompError
from sercomp.features.encoder import EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.registry import open_encoder

N_CLIPS = 40


def n_kept(cache):
    for path in cache.glob("features/*.sqlite"):
        with closing(sqlite3.connect(path, timeout=60)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            if database.execute("SELECT * FROM sqlite_master").fetchall():
                return database.execute("SELECT count(*) FROM blocks").fetchone()[0]
    return 0


def start(clips, encoder, cache, most_bytes=None, dask=False):
    """Extract in a process of its own, which leaves the features in the cache's folder."""

    def work():
        os.environ["SERCOMP_CACHE"] = str(cache)
        if most_bytes:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
        try:
            X = extract_on_dask(clips, encoder) if dask else extract(clips, encoder).X
        except SercompError as error:
            print(f"  stopped: {str(error).replace(str(cache), 'CACHE')}", flush=True)
        else:
            np.save(cache / f"{os.getpid()}.npy", X)

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    return process


def extract_on_dask(clips, encoder):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, on_cluster(cluster):
        return extract(clips, encoder).X


def finish(cache, *processes):
    for process in processes:
        process.join()
    return [np.load(cache / f"{process.pid}.npy") for process in processes]


def run():
    clips = clips_on_disk("emodb").head(N_CLIPS)
    if clips.empty:
        print("Skipped: there is no EmoDB audio under SERCOMP_DATA.")
        return
    encoder = open_encoder(EncoderChoice("openai/whisper-tiny"))
    with tempfile.TemporaryDirectory() as folder:
        calm, killed, shared, full, remote = (Path(folder, name) for name in "abcde")
        (reference,) = finish(calm, start(clips, encoder, calm))

        def report(event, cache, *processes):
            worst = max(np.abs(X - reference).max() for X in finish(cache, *processes))
            print(f"{event}; largest difference from an undisturbed run {worst:g}", flush=True)

        victim = start(clips, encoder, killed)
        while (before := n_kept(killed)) < N_CLIPS // 2 and victim.is_alive():
            time.sleep(0.02)
        victim.kill()
        victim.join()
        report(f"kill -9 at {before} finished clips: {n_kept(killed)} kept", killed, start(clips, encoder, killed))
        report("two runs on one cache", shared, start(clips, encoder, shared), start(clips, encoder, shared))
        start(clips, encoder, full, most_bytes=60_000).join()
        report(f"full disk: {n_kept(full)} clips kept", full, start(clips, encoder, full))
        report("two Dask workers", remote, start(clips, encoder, remote, dask=True))
