"""The commands as a user meets them: new processes, an empty feature cache, the default model, EmoDB's audio."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.corpora.locate import clips_on_disk

HOUR_RATE = 48_000
PLAIN_WHISPER = """
import sys, librosa, torch, transformers
name = "openai/whisper-small"
encoder = transformers.WhisperModel.from_pretrained(name, local_files_only=True).encoder
log_mel = transformers.WhisperFeatureExtractor()(librosa.load(sys.argv[1], sr=16000)[0], 16000, return_tensors="pt")
with torch.inference_mode():
    encoder(log_mel.input_features, output_hidden_states=True)
"""


def measure(*arguments):
    """Wall seconds, CPU seconds and peak gigabytes of a new Python process."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"SERCOMP_CACHE": cache},
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        assert status == 0, output.read()
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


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
    wall, cpu, _ = min(measure("-m", "sercomp", "--help") for _ in range(3))
    print(f"--help: {wall:.2f} s ({cpu:.2f} s of CPU); the limit is 0.5 s")
    if (clips := clips_on_disk("emodb")).empty:
        print("The rest needs EmoDB under SERCOMP_DATA.")
        return
    paths, predict = list(clips["path"]), ("-m", "sercomp", "predict")
    wall, cpu, _ = measure(*predict, paths[0])
    print(f"One clip from a cold process: {wall:.1f} s ({cpu:.1f} s of CPU); the limit is 10 s")
    usual, cpu, _ = measure("-c", PLAIN_WHISPER, paths[0])
    print(f"  features alone with librosa and stock Whisper: {usual:.1f} s ({cpu:.1f} s of CPU), {usual / wall:.1f}x")

    seconds = sum(decode(path).seconds for path in paths[::3])
    wall, cpu, _ = measure(*predict, *paths[::3])
    print(
        f"{len(paths[::3])} clips, {seconds:.0f} s of audio, start-up included: {wall:.1f} s ({cpu:.1f} s of CPU), "
        f"{seconds / wall:.1f}x real time; the least is 12x on two cores"
    )
    with tempfile.TemporaryDirectory() as folder:
        times = write_hour(Path(folder, "hour.wav"), paths[::8][:60])
        wall, cpu, memory = measure(*predict, Path(folder, "hour.wav"), "--out", Path(folder, "hour.csv"))
        table = pd.read_csv(Path(folder, "hour.csv")).dropna(subset="emotion")
    found = sum(((table["start"] < end) & (start < table["end"])).any() for start, end in times)
    print(f"An hour with {len(times)} sentences: {memory:.2f} GB at the peak; the limit is 2 GB")
    print(f"  {wall:.1f} s ({cpu:.1f} s of CPU), {len(table)} segments, {found} of the sentences found")
