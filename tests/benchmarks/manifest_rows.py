"""Time and memory as a manifest grows: reading it, auditing it, and all of extraction but the encoder."""

import multiprocessing
import os
import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.corpora.user.manifest import read_manifest
from sercomp.evaluation.audit import audit
from sercomp.features import extract as extraction
from sercomp.features.encoder import Encoder
from tests.benchmarks._timing import timed

SIZES = (2_000, 20_000, 100_000)
#: On a disk, an encoder that costs nothing would measure only how long the disk takes to confirm a write.
IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None
CLIPS_PER_FILE = 100


class Free(Encoder):
    """As many features as Whisper-small gives, at no cost."""

    def __init__(self):
        self.blocks, self.identity = ("free",), {}

    def encode(self, speech):
        return {"free": speech[:768]}


def write_corpus(folder, n_rows):
    rng, row = np.random.default_rng(0), np.arange(n_rows)
    for number in range(n_rows // CLIPS_PER_FILE):
        soundfile.write(folder / f"talk{number}.wav", rng.normal(0, 0.1, 800 * CLIPS_PER_FILE + 4000), 16_000)
    starts = row % CLIPS_PER_FILE / 20
    table = pd.DataFrame(
        {
            "path": [f"talk{number}.wav" for number in row // CLIPS_PER_FILE],
            "speaker": row // CLIPS_PER_FILE,
            "emotion": rng.choice(FOUR_EMOTIONS, n_rows),
            "start": starts,
            "end": starts + 0.25,
        }
    )
    table.to_csv(folder / "clips.csv", index=False)
    table.to_excel(folder / "clips.xlsx", index=False)


def extract_freely(manifest):
    os.environ["SERCOMP_CACHE"] = str(manifest.parent / "cache")
    extraction.keep_speech, extraction.load_detector = (lambda waveform: waveform), (lambda: None)
    return extraction.extract(read_manifest(manifest), Free())


def measure(name, work, path, n_rows):
    """Print the cost of ``work(path)``. Run in a new process, so that the peak of memory is its own."""
    before = resource.getrusage(resource.RUSAGE_SELF)
    seconds, _ = timed(lambda: work(path))
    after = resource.getrusage(resource.RUSAGE_SELF)
    cpu = sum(after[:2]) - sum(before[:2])
    print(
        f"{n_rows:>7,} rows  {name:<24}{seconds:6.2f} s  {1e6 * cpu / n_rows:6.1f} µs of CPU a row  "
        f"+{(after.ru_maxrss - before.ru_maxrss) / 1024:.0f} MB",
        flush=True,
    )


def apart(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0


def run():
    reading = [("read CSV", read_manifest, "csv"), ("read xlsx", read_manifest, "xlsx")]
    reading += [("pandas.read_excel alone", pd.read_excel, "xlsx")]
    slow = [("audit", audit, "csv"), ("extract, no encoder", extract_freely, "csv")]
    for n_rows in SIZES:
        with tempfile.TemporaryDirectory(dir=IN_MEMORY) as folder:
            apart(write_corpus, Path(folder), n_rows)
            for name, work, suffix in reading + slow:
                apart(measure, name, work, Path(folder, f"clips.{suffix}"), n_rows)
