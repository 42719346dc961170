import numpy as np
import pandas as pd
import pytest

from sercomp.corpora.locate import clips_on_disk
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.features.featureset import FeatureSet
from sercomp.methods.synthetic import make_corpora


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SERCOMP_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def real_clips():
    """Give the clips of a corpus under SERCOMP_DATA, and skip the test when there are none."""

    def read(name):
        clips = clips_on_disk(name)
        if clips.empty:
            pytest.skip(f"no audio of {name} under SERCOMP_DATA")
        return clips

    return read


@pytest.fixture(scope="session")
def voice():
    """Give a 16 kHz buzz with a pitch and a rhythm of its own for each seed, so that no two are copies."""

    def make(seed, seconds=1.5):
        rng, time = np.random.default_rng(seed), np.arange(round(16_000 * seconds)) / 16_000
        knots = np.arange(0, seconds + 0.1, 0.1)
        pitch, level = (np.interp(time, knots, rng.uniform(*span, len(knots))) for span in ((110, 240), (0.02, 0.1)))
        phase = 2 * np.pi * np.cumsum(pitch) / 16_000
        return (level * sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 13))).astype("f4")

    return make


@pytest.fixture
def toy():
    """Synthetic features of four corpora, a to d, with six speakers and 120 clips each."""
    data = make_corpora(n_corpora=4, n_speakers=6, clips_per_speaker=20, n_invariant=6, n_specific=4, n_noise=6)
    ids = [f"clip{row}" for row in range(len(data.y))]
    corpus = np.array(list("abcd"))[data.corpus]
    clips = pd.DataFrame(
        {
            "id": ids,
            "corpus": corpus,
            "speaker": [f"s{speaker}" for speaker in data.speaker],
            "person": [f"toy/s{speaker}" for speaker in data.speaker],
            "emotion": np.array(FOUR_EMOTIONS)[data.y],
            "gender": np.where(data.speaker % 2, "male", "female"),
            "fingerprint": ids,
        }
    )
    return FeatureSet(clips, {"synthetic": data.X.astype("f4")}, {"encoder": "synthetic"})
