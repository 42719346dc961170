"""The commands as a user meets them: new processes, an empty feature cache, the default model, EmoDB's audio."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.corpora.locate import clips_on_disk
from tests.benchmarks._released import measure

HOUR_RATE = 48_000
PREDICT = ("-m", "sercomp", "predict")


def write_hour(path, clips):
    """An hour of faint hiss in 48 kHz stereo, with one sentence in each minute. Returns their times."""
    rng, times = np.random.default_rng(0), []
    hiss = rng.normal(0, 1e-3, 60 * HOUR_RATE).astype("f4")
    with soundfile.SoundFile(path, "w", HOUR_RATE, 2) as file:
        for number, clip in enumerate(clips):
            voice, minute = soxr.resample(decode(clip).resampled(), SAMPLE_RATE, HOUR_RATE), hiss.copy()
            start = rng.integers(len(minute) - len(voice))
            minute[start : start + len(voice)] += voice / 2
            times.append(60 * number + np.array([start, start + len(voice)]) / HOUR_RATE)
            file.write(np.column_stack([minute, minute]))
    return times


def run():
    with tempfile.TemporaryDirectory() as cache:
        print(f"--help: {min(measure('-m', 'sercomp', '--help', cache=cache)[0] for _ in range(3)):.2f} s")
        if (clips := clips_on_disk("emodb")).empty:
            print("The rest needs EmoDB under SERCOMP_DATA.")
            return
        paths = list(clips["path"])
        wall, memory, _ = measure(*PREDICT, paths[0], cache=cache)
        print(f"One clip, the first run, which prepares the encoder: {wall:.1f} s and {memory:.2f} GB", flush=True)
        sides = [{"cache": cache, "released": side} for side in (False, True)]
        now, before = (min(measure(*PREDICT, path, **side)[0] for path in paths[1:3]) for side in sides)
        print(f"One clip, a later run: {now:.1f} s, against {before:.1f} s with version 0.1.0", flush=True)

        some, seconds = paths[::3], sum(decode(path).seconds for path in paths[::3])
        (now, memory, _), (before, *_) = (measure(*PREDICT, *some, **side) for side in sides)
        print(
            f"{len(some)} clips, {seconds:.0f} s of audio, start-up included: {now:.1f} s and {memory:.2f} GB, "
            f"{before / now:.2f} times the throughput of version 0.1.0",
            flush=True,
        )
        times = write_hour(Path(cache, "hour.wav"), paths[::8][:60])
        wall, memory, _ = measure(*PREDICT, Path(cache, "hour.wav"), "--out", Path(cache, "hour.csv"), cache=cache)
        table = pd.read_csv(Path(cache, "hour.csv")).dropna(subset="emotion")
    found = sum(((table["start"] < end) & (start < table["end"])).any() for start, end in times)
    print(f"An hour with {len(times)} sentences: {wall:.1f} s and {memory:.2f} GB; {len(table)} rows, {found} found")
