"""Generated signals. They stand in for a waveform in pictures and are never scored."""

import numpy as np
import soxr
from scipy import ndimage, signal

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


def babble() -> np.ndarray:
    """Low and high buzzes and hiss through wandering formants. It calibrates int8, as the package holds no speech."""
    rng = np.random.default_rng(0)
    voices = [
        soxr.resample(harmonic_buzz(2.5 * pitch), SAMPLE_RATE * pitch, SAMPLE_RATE) for pitch in (0.6, 0.9, 1.3, 1.8)
    ]
    voiced = signal.stft(np.concatenate(voices), nperseg=512)[2]
    hiss = signal.stft(0.003 * rng.standard_normal(sum(map(len, voices))), nperseg=512)[2]

    def wandering(bins: float, frames: float) -> np.ndarray:
        field = ndimage.gaussian_filter(rng.standard_normal(voiced.shape), (bins, frames))
        return 10 ** (0.4 * field / field.std())

    return set_level(signal.istft(voiced * wandering(5, 3) + hiss * wandering(60, 3), nperseg=512)[1])
