"""Generated signals. They stand in for a waveform in pictures and are never scored."""

import numpy as np

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.audio.speech import set_level


def harmonic_buzz(seconds: float = 1.0) -> np.ndarray:
    """A crude voice: falling harmonics of a gliding pitch, in four syllables a second, at speech level.

    Whisper's stored tail is made from this signal, so a change to it changes the features.
    """
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    pitch = 170 + 50 * np.sin(2 * np.pi * 1.3 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
    harmonics = np.arange(1, 35)[:, None]
    return set_level((np.sin(harmonics * phase) / harmonics).sum(axis=0) * np.sin(4 * np.pi * time) ** 2)
