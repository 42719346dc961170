"""Read a recording as mono samples, and know it again by a fingerprint of those samples."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from sercomp.errors import AudioError

SAMPLE_RATE = 16_000


@dataclass(frozen=True)
class Recording:
    """Mono float32 samples at the file's own rate."""

    samples: np.ndarray
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def fingerprint(self) -> str:
        """A digest that is the same under any file name and any lossless format."""
        digest = hashlib.sha256(str(self.rate).encode())
        digest.update(self.samples.tobytes())
        return digest.hexdigest()[:20]

    def resampled(self) -> np.ndarray:
        """The samples at 16 kHz."""
        if self.rate == SAMPLE_RATE:
            return self.samples
        return soxr.resample(self.samples, self.rate, SAMPLE_RATE)


def to_mono(channels: np.ndarray) -> np.ndarray:
    """Average a frames-by-channels array, or take its loudest channel when the average loses the voice.

    That happens when a channel is dead or wired in opposite phase.
    """
    if channels.shape[1] == 1:
        return channels[:, 0]
    energy = np.square(channels).sum(axis=0)
    average = channels.mean(axis=1)
    if np.square(average).sum() < 0.3 * energy.max():
        return np.ascontiguousarray(channels[:, energy.argmax()])
    return average


def decode(path: str | Path) -> Recording:
    """Read an audio file. The format is taken from its content, not its name."""
    try:
        channels, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise AudioError(_why_unreadable(Path(path))) from error
    if not len(channels):
        raise AudioError("the file holds no samples")
    if not np.isfinite(channels).all():
        raise AudioError("the file holds samples that are not numbers")
    return Recording(to_mono(channels), rate)


def _why_unreadable(path: Path) -> str:
    try:
        with path.open("rb") as file:
            opening = file.read(64)
    except OSError as error:
        return f"the file cannot be opened: {error.strerror}"
    if not opening:
        return "the file is empty"
    if opening.startswith(b"version https://git-lfs"):
        return "the file is a Git LFS pointer, not audio; run 'git lfs pull' in a clone of the corpus"
    return "the file is corrupt or not audio"
