import numpy as np
import pytest
import soundfile

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.model.training import train


@pytest.fixture
def model(toy):
    return train(toy.where(corpus=["a", "b", "c"]))


@pytest.fixture
def target(toy):
    return toy.where(corpus="d")


@pytest.fixture(scope="session")
def voices(real_clips):
    """Six short EmoDB sentences at 16 kHz."""
    clips = real_clips("emodb")
    return [decode(path).resampled() for path in clips.loc[clips["id"].str.contains("a01"), "path"][::8][:6]]


@pytest.fixture
def write(tmp_path):
    """Write waveforms, and pauses given in seconds, one after another into a file."""

    def write(name, *parts):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        waveforms = [np.zeros(round(part * SAMPLE_RATE)) if np.isscalar(part) else part for part in parts]
        soundfile.write(path, np.concatenate(waveforms), SAMPLE_RATE)
        return path

    return write
