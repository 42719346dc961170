"""The inputs from which sercomp 0.1.0 (commit e76502b) made the files in this folder.

Those files stand for what users have stored, so never make them again with later code. `answers/` holds what that
version answered. Nothing here calls sercomp's own generators, which are free to change.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from sercomp.features.featureset import FeatureSet

RATE = 16_000
VOWELS = np.array([[730, 1090, 2440], [270, 2290, 3010], [530, 1840, 2480], [570, 840, 2410], [660, 1720, 2410]])


def voice(pitch, rng):
    """A second of gliding vowels, near enough to speech for the voice detector."""
    time = np.arange(RATE) / RATE
    knots = np.linspace(0, 1, 6)
    f0 = pitch * np.interp(time, knots, rng.uniform(0.8, 1.2, 6))
    formants = [np.interp(time, knots, track) for track in VOWELS[rng.randint(len(VOWELS), size=6)].T]
    harmonics = np.arange(1, 25)[:, None]
    gains = sum(1 / (1 + ((harmonics * f0 - formant) / 90) ** 2) for formant in formants) / harmonics**0.7
    sound = (gains * np.sin(harmonics * 2 * np.pi * np.cumsum(f0) / RATE)).sum(axis=0)
    sound = sound * np.abs(np.sin(3 * np.pi * time)) ** 0.5 + rng.normal(0, 0.002, RATE)
    return np.rint(16_000 * sound / np.abs(sound).max()).astype(np.int16)


def write_voices(folder):
    # Unlike default_rng, RandomState promises the same numbers in every version of NumPy.
    rng = np.random.RandomState(0)
    for name, n_speakers in {"home": 6, "away": 2}.items():
        rows = []
        for speaker in range(n_speakers):
            for emotion, pitch in [("sad", 120), ("happy", 200)] * 2:
                rows.append({"path": f"{name}{len(rows)}.wav", "speaker": f"{name}{speaker}", "emotion": emotion})
                soundfile.write(folder / rows[-1]["path"], voice(pitch, rng), RATE)
        pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
    return folder


def read_features(path):
    table = pd.read_csv(path)
    X = table.filter(regex=r"^x\d")
    clips = table.drop(columns=X.columns).assign(person="toy/" + table["speaker"], fingerprint=table["id"])
    return FeatureSet(clips, {"toy": X.to_numpy("f4")}, {"encoder": "toy"})


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    """A folder with the manifests home.csv, of six speakers, and away.csv, of two."""
    return write_voices(tmp_path_factory.mktemp("voices"))


@pytest.fixture(scope="session")
def features():
    """Synthetic features of the sources a, b and c, and of the target d."""
    return read_features(Path(__file__).parent / "features.csv")
