"""Read a recording as mono samples, and know it again by a fingerprint of those samples."""

import hashlib
import math
import stat
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from sercomp.audio.ffmpeg import open_ffmpeg
from sercomp.audio.sndfile import open_sndfile
from sercomp.audio.stream import Stream
from sercomp.errors import AudioError

SAMPLE_RATE = 16_000
LOWEST_RATE = 1_000
#: A clip is held in memory whole. A longer file is cut into clips by their times, or read in blocks.
LONGEST_CLIP_SECONDS = 600
MOST_CLIP_SAMPLES = 120_000_000
LONGEST_FILE_HOURS = 24
#: Annotated times are rounded, so a clip may end this long after its file does.
_OVERRUN_SECONDS = 0.5
_SAMPLES_AT_ONCE = 2**21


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


def decode(
    path: str | Path, start: float | None = None, end: float | None = None, channel: float | None = None
) -> Recording:
    """Read a clip: an audio file, or its part between two times in seconds. None or NaN is the file's own edge.

    ``channel`` counts from 1, and None or NaN mixes all. The format is taken from the file's content, not its name.
    """
    channels, stream = read_channels(path, start, end, channel)
    return Recording(to_mono(channels), stream.rate)


def read_channels(
    path: str | Path, start: float | None = None, end: float | None = None, channel: float | None = None
) -> tuple[np.ndarray, Stream]:
    """A clip as a frames-by-channels array, and what its file says of itself."""
    start = 0.0 if start is None or math.isnan(start) else start
    end = math.inf if end is None or math.isnan(end) else end
    if not 0 <= start < end:
        raise AudioError(f"the times {start:g} s to {end:g} s are not a stretch of a recording")
    with ExitStack() as cleanup:
        stream = _open(Path(path), start, cleanup)
        if stream.seconds is not None:
            if start:
                _require_within(start, stream.seconds)
            _require_within(end - _OVERRUN_SECONDS, stream.seconds)
            _require_clip_size(stream, round((min(end, stream.seconds) - start) * stream.rate))
        wanted = end if end == math.inf else round(end * stream.rate) - round(start * stream.rate)
        blocks, n_frames = [], 0
        for block in _blocks(stream, _SAMPLES_AT_ONCE, wanted):
            blocks.append(block)
            _require_clip_size(stream, n_frames := n_frames + len(block))
    _require_within(end - _OVERRUN_SECONDS, start + n_frames / stream.rate)
    channels = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
    if channel is None or math.isnan(channel):
        return channels, stream
    if channel not in range(1, stream.n_channels + 1):
        raise AudioError(f"there is no channel {channel:g}: the file has {stream.n_channels}, counted from 1")
    return channels[:, [int(channel) - 1]], stream


def read_blocks(path: str | Path, seconds: float = 30.0) -> Iterator[np.ndarray]:
    """Yield a file of any length as consecutive mono blocks at 16 kHz, each of at most about ``seconds``.

    Memory holds one block, and the resampler runs on across blocks, so they join without a seam.
    """
    with ExitStack() as cleanup:
        stream = _open(Path(path), 0.0, cleanup)
        resampler = soxr.ResampleStream(stream.rate, SAMPLE_RATE, 1)
        for channels in _blocks(stream, max(round(seconds * stream.rate), 1), math.inf):
            mono = to_mono(channels)
            if len(block := mono if stream.rate == SAMPLE_RATE else resampler.resample_chunk(mono)):
                yield block
        if len(rest := resampler.resample_chunk(np.empty(0, np.float32), last=True)):
            yield rest


def duration(path: str | Path) -> float:
    """A file's length in seconds, from its header. A file whose header gives none is read through."""
    with ExitStack() as cleanup:
        stream = _open(Path(path), 0.0, cleanup)
        return stream.seconds or sum(map(len, _blocks(stream, _SAMPLES_AT_ONCE, math.inf))) / stream.rate


def _open(path: Path, start: float, cleanup: ExitStack) -> Stream:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise AudioError("it is not a file")
        with path.open("rb") as file:
            opening = file.read(64)
    except OSError as error:
        raise AudioError(f"the file cannot be opened: {error.strerror}") from error
    if not opening:
        raise AudioError("the file is empty")
    if opening.startswith(b"version https://git-lfs"):
        raise AudioError("the file is a Git LFS pointer, not audio; run 'git lfs pull' in a clone of the corpus")
    stream = open_sndfile(path, start, cleanup) or open_ffmpeg(path, start, cleanup)
    if stream.rate < LOWEST_RATE:
        raise AudioError(f"the sample rate of {stream.rate} Hz is under the limit of {LOWEST_RATE} Hz")
    if (stream.seconds or 0) > LONGEST_FILE_HOURS * 3600:
        raise AudioError(f"the file is over the limit of {LONGEST_FILE_HOURS} hours; split it")
    return stream


def _blocks(stream: Stream, size: int, wanted: float) -> Iterator[np.ndarray]:
    """Blocks of at most ``size`` frames, until there have been ``wanted`` frames or the file ends."""
    size, done = min(size, _SAMPLES_AT_ONCE // stream.n_channels), 0
    while done < wanted and len(block := stream.read(int(min(size, wanted - done)))):
        if not np.isfinite(block).all():
            raise AudioError("the file holds samples that are not numbers")
        done += len(block)
        yield block
    if not done:
        raise AudioError("the file holds no samples" + " between those times" * (wanted < math.inf))


def _require_within(time: float, file_seconds: float) -> None:
    if file_seconds <= time < math.inf:
        raise AudioError(f"the clip's times, read as seconds, go past the file's end at {file_seconds:.2f} s")


def _require_clip_size(stream: Stream, n_frames: int) -> None:
    if n_frames > LONGEST_CLIP_SECONDS * stream.rate or n_frames * stream.n_channels > MOST_CLIP_SAMPLES:
        raise AudioError(
            f"the clip is over the limit of {LONGEST_CLIP_SECONDS // 60} minutes or {MOST_CLIP_SAMPLES:,} samples; "
            "list its parts with start and end times"
        )
