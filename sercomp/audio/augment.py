"""Seeded augmentation: rooms, noise and SpecAugment, all applied to the waveform so that they suit any encoder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import fft, ndimage, signal

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.audio.speech import set_level
from sercomp.errors import AudioError, SercompError

#: Sounds are held in memory, so a large collection is thinned evenly and long files are cut.
MOST_SOUNDS = 500
LONGEST_SOUND_SECONDS = 30
_SOUND_SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff"}
_FADE_SAMPLES = SAMPLE_RATE // 200


def read_sounds(folder: str | Path) -> list[np.ndarray]:
    """The noises or room responses under a folder, at 16 kHz and in the order of their names."""
    files = Path(folder).expanduser().rglob("[!.]*")
    paths = sorted(path for path in files if path.suffix.lower() in _SOUND_SUFFIXES and path.is_file())
    if not paths:
        raise SercompError(f"Found no audio under {folder}. Give a folder of sound files, or none for generated ones.")
    sounds = []
    for path in paths[:: -(-len(paths) // MOST_SOUNDS)]:
        try:
            sound = np.trim_zeros(decode(path).resampled())[: LONGEST_SOUND_SECONDS * SAMPLE_RATE]
            if not len(sound):
                raise AudioError("the recording is silent")
        except AudioError as error:
            raise SercompError(f"Cannot augment with {path}: {error}. Move it out of the folder.") from error
        sounds.append(sound.copy())
    return sounds


def generated_noise(n_samples: int, rng: np.random.Generator) -> np.ndarray:
    """Steady noise of a random colour between white and brown."""
    size = fft.next_fast_len(n_samples, real=True)
    # Flat below 100 Hz, or brown noise would spend its power where speech has none.
    slope = np.maximum(fft.rfftfreq(size, 1 / SAMPLE_RATE), 100) ** -rng.uniform(0, 1)
    return fft.irfft(fft.rfft(rng.standard_normal(size)) * slope, size)[:n_samples].astype(np.float32)


def generated_room(rng: np.random.Generator, decay_seconds: float | None = None) -> np.ndarray:
    """A direct sound, then noise that falls by 60 dB in ``decay_seconds``: by default from 0.2 to 0.8."""
    decay_seconds = decay_seconds or rng.uniform(0.2, 0.8)
    n_samples = round(decay_seconds * SAMPLE_RATE)
    echoes = rng.standard_normal(n_samples) * np.logspace(0, -3, n_samples)
    echoes *= 10 ** (-rng.uniform(0, 10) / 20) / np.linalg.norm(echoes)
    return np.concatenate([[1], echoes]).astype(np.float32)


def add_noise(speech: np.ndarray, noise: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    """Add a random stretch of the noise, looped if need be, ``snr_db`` below the speech in mean power."""
    # Starting on a sample that sounds keeps a pause in the noise from giving a stretch with no power.
    start = rng.choice(np.flatnonzero(noise))
    stretch = noise.take(np.arange(start, start + len(speech)), mode="wrap").astype(np.float64)
    gain = np.linalg.norm(speech) / np.linalg.norm(stretch) * 10 ** (-snr_db / 20)
    return (speech + gain * stretch).astype(np.float32)


def reverberate(speech: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Play the speech in a room. The result keeps its length, and the response's peak adds no delay."""
    delay = int(np.abs(response).argmax())
    return signal.fftconvolve(speech, response[: delay + len(speech)])[delay : delay + len(speech)].astype(np.float32)


def telephone(speech: np.ndarray) -> np.ndarray:
    """Keep the band from 300 to 3,400 Hz."""
    band = signal.butter(8, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(band, speech).astype(np.float32)


def spec_augment(speech: np.ndarray, rng: np.random.Generator, n_masks: int = 2, widest: float = 0.15) -> np.ndarray:
    """Silence ``n_masks`` frequency bands and as many spans of time, each up to ``widest`` of the Mel or time axis.

    A band over all time is a band-stop filter, and a span over all frequencies is a gap, so no spectrogram is needed.
    """

    def unmasked(axis: np.ndarray) -> np.ndarray:
        widths = rng.uniform(0, widest, (n_masks, 1))
        starts = rng.uniform(0, 1 - widths)
        return np.logical_and.reduce((axis < starts) | (axis >= starts + widths))

    size = fft.next_fast_len(len(speech), real=True)
    mel = np.log1p(fft.rfftfreq(size, 1 / SAMPLE_RATE) / 700)
    filtered = fft.irfft(fft.rfft(speech, size) * unmasked(mel / mel[-1]), size)[: len(speech)]
    gate = ndimage.uniform_filter1d(unmasked(np.linspace(0, 1, len(speech))).astype(np.float32), _FADE_SAMPLES)
    return (filtered * gate).astype(np.float32)


def one_of(sounds: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    return sounds[int(rng.integers(len(sounds)))]


@dataclass(frozen=True, eq=False)
class Augmenter:
    """Gives a clip a room, noise and masks, each by its own chance. The result depends only on the clip and ``rng``.

    Attributes:
        noises: Recordings of noise, as from `read_sounds`. Without any, noise is generated.
        rooms: Impulse responses. Without any, rooms are generated.
        snr_db: The lowest and highest signal-to-noise ratio.
        chance: The probability of each of the three.
    """

    noises: Sequence[np.ndarray] = ()
    rooms: Sequence[np.ndarray] = ()
    snr_db: tuple[float, float] = (5.0, 20.0)
    chance: float = 0.5

    def __post_init__(self) -> None:
        if not -100 <= self.snr_db[0] <= self.snr_db[1] <= 100:
            raise SercompError(f"Give the SNR as lowest and highest, between -100 and 100 dB, not {self.snr_db}.")

    def __call__(self, speech: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        in_room, in_noise, masked = rng.random(3) < self.chance
        if in_room:
            room = one_of(self.rooms, rng) if self.rooms else generated_room(rng)
            speech = reverberate(speech, room)
        if in_noise:
            noise = one_of(self.noises, rng) if self.noises else generated_noise(len(speech), rng)
            speech = add_noise(speech, noise, rng.uniform(*self.snr_db), rng)
        # The audio path gives every recording this level, however noisy it is.
        speech = set_level(speech) if speech.any() else speech
        return spec_augment(speech, rng) if masked else speech

    def describe(self) -> dict[str, Any]:
        """The settings, with a digest in place of the sounds."""
        digest = hashlib.sha256()
        for sound in (*self.noises, *self.rooms):
            digest.update(sound.tobytes())
        counts = {"noises": len(self.noises) or "generated", "rooms": len(self.rooms) or "generated"}
        return counts | {"sounds": digest.hexdigest()[:20], "snr_db": list(self.snr_db), "chance": self.chance}
