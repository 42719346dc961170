"""Keep the speech of a recording and set its level, so that silence and gain cannot give the studio away."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from scipy import ndimage, signal

from sercomp.audio.decode import SAMPLE_RATE, Recording, decode
from sercomp.errors import AudioError

VAD_FRAME = 512
_ENVELOPE_SAMPLES = SAMPLE_RATE // 50


@dataclass(frozen=True)
class Preprocessing:
    """Every setting of the audio path. Features record it, and are mixed only when it agrees."""

    vad: str = "silero-6"
    trim_db: float = 40.0
    speech_probability: float = 0.5
    fewest_speech_frames: int = 3
    slowed_by: float = 1.5
    hum_below_hz: float = 500.0
    adjoining_db: float = 6.0
    margin_seconds: float = 0.2
    level_dbfs: float = -23.0
    shortest_seconds: float = 0.25

    def describe(self) -> dict[str, Any]:
        return {"sample_rate": SAMPLE_RATE, **asdict(self)}


PREPROCESSING = Preprocessing()


def load_speech(path: str | Path) -> np.ndarray:
    """The whole audio path: decode, mono, 16 kHz, speech only, fixed level."""
    return keep_speech(waveform_of(decode(path)))


def waveform_of(recording: Recording) -> np.ndarray:
    """The recording at 16 kHz. Digital silence at its ends is cut first, or the resampler would ring into it."""
    return Recording(np.trim_zeros(recording.samples), recording.rate).resampled()


def keep_speech(waveform: np.ndarray) -> np.ndarray:
    """Return the speech in a 16 kHz waveform at a fixed level, or raise `AudioError` when there is none."""
    # Trimming to the sample first ties the detector's frames to the sound rather than to the start of
    # the file, so added silence cannot move them.
    sound = set_level(trim_silence(waveform))
    speech = sound[speech_mask(sound)]
    if not len(speech):
        raise AudioError("no speech was found")
    if len(speech) < PREPROCESSING.shortest_seconds * SAMPLE_RATE:
        raise AudioError(f"the speech is shorter than {PREPROCESSING.shortest_seconds} s")
    return set_level(speech)


def trim_silence(waveform: np.ndarray) -> np.ndarray:
    """Cut what is far below the loudest 20 ms from both ends, and remove any constant offset."""
    audible = np.trim_zeros(waveform)
    if not len(audible) or np.ptp(audible) == 0:
        raise AudioError("the recording is silent")
    centred = audible - audible.mean()
    power = ndimage.uniform_filter1d(np.square(centred, dtype=np.float64), _ENVELOPE_SAMPLES, mode="constant")
    loud = power > power.max() * 10 ** (-PREPROCESSING.trim_db / 10)
    return centred[loud.argmax() : len(loud) - loud[::-1].argmax()]


def set_level(waveform: np.ndarray) -> np.ndarray:
    """Scale a waveform to the fixed root-mean-square level."""
    level = np.sqrt(np.square(waveform, dtype=np.float64).mean())
    return (waveform * (10 ** (PREPROCESSING.level_dbfs / 20) / level)).astype(np.float32)


def speech_mask(waveform: np.ndarray) -> np.ndarray:
    """Mark the samples that are speech, loud sound adjoining it, or within the margin of either."""
    detected = _speech_frames(waveform)
    if not detected.any():
        # A whisper can lie under a room's hum, so listen once more above the hum.
        above_hum = signal.butter(4, PREPROCESSING.hum_below_hz, "highpass", fs=SAMPLE_RATE, output="sos")
        detected = _speech_frames(set_level(signal.sosfilt(above_hum, waveform)))
    if not detected.any():
        return np.zeros(len(waveform), dtype=bool)
    power = np.add.reduceat(np.square(waveform), np.arange(0, len(waveform), VAD_FRAME))
    loud = power >= power[detected].mean() * 10 ** (-PREPROCESSING.adjoining_db / 10)
    margin = round(PREPROCESSING.margin_seconds * SAMPLE_RATE / VAD_FRAME)
    stretches, _ = ndimage.label(ndimage.maximum_filter1d(detected | loud, 2 * margin + 1))
    return np.repeat(np.isin(stretches, stretches[detected]), VAD_FRAME)[: len(waveform)]


def _speech_frames(waveform: np.ndarray) -> np.ndarray:
    """Mark the frames of speech, or none when they are so few that a noise may have set them off."""
    detected = speech_probabilities(waveform) >= PREPROCESSING.speech_probability
    return detected & (detected.sum() >= PREPROCESSING.fewest_speech_frames)


def speech_probabilities(waveform: np.ndarray) -> np.ndarray:
    """The probability of speech in each 32 ms frame.

    Silero misses screams and shouts, which would cut angry and fearful clips more than others. It hears
    them once they are slowed down to an ordinary pitch, so the higher of the two answers counts.
    """
    detector, factor = load_detector(), PREPROCESSING.slowed_by
    plain = detector.audio_forward(waveform, SAMPLE_RATE)
    slowed = detector.audio_forward(soxr.resample(waveform, SAMPLE_RATE, SAMPLE_RATE * factor), SAMPLE_RATE)
    positions = (np.arange(len(plain)) + 0.5) * factor - 0.5
    return np.maximum(plain, np.interp(positions, np.arange(len(slowed)), slowed))


@cache
def load_detector() -> Any:
    """Silero's voice activity detector. It keeps no state between calls, so threads can share it."""
    import torch

    threads = torch.get_num_threads()
    from silero_vad import load_silero_vad

    # Importing silero_vad limits the whole process to one torch thread.
    torch.set_num_threads(threads)
    return load_silero_vad(sequence=True)
