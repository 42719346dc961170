import multiprocessing
import resource
import sqlite3
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile

from sercomp.errors import SercompError
from sercomp.features import encoder as encoder_module
from sercomp.features import extract as extraction
from sercomp.features.encoder import Encoder
from sercomp.features.extract import cache_of, extract

N_CLIPS = 60
NOISE = np.random.default_rng(0).uniform(0.1, 0.5, (N_CLIPS, 1600)).astype("f4")
in_process = multiprocessing.get_context("fork").Process


class Opening(Encoder):
    """Its features are the clip's first samples, so any mix-up shows."""

    blocks = ("first",)

    def __init__(self, pause=0.0):
        self.identity, self.pause, self.encoded = {"architecture": "opening"}, pause, []

    def encode(self, speech):
        time.sleep(self.pause)
        self.encoded.append(speech)
        return {"first": speech[:800]}


@pytest.fixture
def clips(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "keep_speech", lambda waveform: waveform)
    monkeypatch.setattr(extraction, "load_detector", lambda: None)
    soundfile.write(tmp_path / "talk.wav", NOISE.ravel(), 16_000, "FLOAT")
    starts = np.arange(N_CLIPS) / 10
    ids = [f"clip{row}" for row in range(N_CLIPS)]
    return pd.DataFrame(
        {"id": ids, "corpus": "mine", "path": tmp_path / "talk.wav", "start": starts, "end": starts + 0.1}
    )


def cache_file():
    with closing(cache_of(Opening())) as cache:
        return cache.path


def n_cached():
    with closing(sqlite3.connect(cache_file(), timeout=60)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute("SELECT count(*) FROM blocks").fetchone()[0]


def assert_resumes(clips):
    """The next run encodes exactly what is not cached, and all its features are right."""
    kept, encoder = n_cached(), Opening()
    assert np.array_equal(extract(clips, encoder).X, NOISE[:, :800])
    assert len(encoder.encoded) == N_CLIPS - kept
    return kept


def test_times_are_honoured_and_a_second_run_encodes_nothing(clips):
    assert assert_resumes(clips) == 0
    assert assert_resumes(clips) == N_CLIPS


def test_bad_clips_are_named_and_counted_and_cost_the_others_nothing(clips, tmp_path):
    (tmp_path / "empty.wav").touch()
    clips.loc[1, "path"], clips.loc[2, "path"] = tmp_path / "empty.wav", tmp_path / "gone.wav"
    clips.loc[5, ["start", "end"]] = 500, 600
    features = extract(clips, Opening())
    assert np.array_equal(features.X, np.delete(NOISE, [1, 2, 5], axis=0)[:, :800])
    assert [note.split()[1] for note in features.notes[:3]] == ["clip1", "clip2", "clip5"]
    assert features.notes[3] == "3 of the 60 clips of mine were skipped."
    with pytest.raises(SercompError, match=r"None of the 2 clips.*clip1.*empty"):
        extract(clips.loc[[1, 2]], Opening())


def test_kill_9_loses_no_finished_clip(clips):
    for enough in (5, 20):
        (run := in_process(target=extract, args=(clips, Opening(pause=0.02)))).start()
        while n_cached() < enough and run.is_alive():
            time.sleep(0.005)
        run.kill()
        run.join()
        assert run.exitcode == -9
    assert 20 <= assert_resumes(clips) < N_CLIPS


def test_two_runs_share_a_cache(clips):
    def run(order):
        assert np.array_equal(extract(clips.iloc[order], Opening(pause=0.002)).X, NOISE[order, :800])

    runs = [in_process(target=run, args=(order,)) for order in (slice(None), slice(None), slice(None, None, -1))]
    for process in runs:
        process.start()
    for process in runs:
        process.join()
    assert [process.exitcode for process in runs] == [0, 0, 0]
    assert assert_resumes(clips) == N_CLIPS


def test_a_full_disk_stops_the_run_and_keeps_what_was_finished(clips):
    def run():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        with pytest.raises(SercompError, match="Free some space"):
            extract(clips, Opening())

    (process := in_process(target=run)).start()
    process.join()
    assert process.exitcode == 0
    assert 10 < assert_resumes(clips) < N_CLIPS


def test_a_damaged_or_impossible_cache_gets_its_remedy(clips, tmp_path, monkeypatch):
    cache_file().write_bytes(b"not a database" * 100)
    with pytest.raises(SercompError, match="Delete that file"):
        extract(clips, Opening())
    monkeypatch.setenv("SERCOMP_CACHE", str(tmp_path / "talk.wav"))
    with pytest.raises(SercompError, match="set SERCOMP_CACHE"):
        extract(clips, Opening())


def test_edited_code_or_another_library_version_does_not_get_the_old_features(tmp_path, monkeypatch):
    source = tmp_path / "own_encoder.py"
    monkeypatch.setitem(sys.modules, Opening.__module__, SimpleNamespace(__file__=str(source)))
    paths = set()
    for code, library in (("a", "1"), ("b", "1"), ("b", "2"), ("a", "1")):
        source.write_text(code)
        monkeypatch.setattr(encoder_module, "version", lambda name, library=library: library)
        encoder_module._code_digest.cache_clear()
        paths.add(cache_file())
    encoder_module._code_digest.cache_clear()
    assert len(paths) == 3
