"""Read a recording as mono samples, and know it again by a fingerprint of those samples."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from sercomp.audio.container import parts_of
from sercomp.audio.sndfile import SNDFILE_FORMATS, open_sndfile
from sercomp.audio.stream import CUT_SHORT, Stream, reader, require_file_length
from sercomp.errors import AudioError

SAMPLE_RATE = 16_000
LOWEST_RATE = 1_000
#: A clip is held in memory whole. A longer file is cut into clips by their times, or read in blocks.
LONGEST_CLIP_SECONDS = 600
MOST_CLIP_SAMPLES = 120_000_000
#: Annotated times are rounded, so a clip may end this long after its file does.
_OVERRUN_SECONDS = 0.5
_SAMPLES_AT_ONCE = 2**21
_LEVEL_FRAMES = 1024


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
    with _opened(Path(path), start) as stream:
        if stream.seconds is not None:
            if start:
                _require_within(start, stream.seconds)
            _require_within(end - _OVERRUN_SECONDS, stream.seconds)
            _require_clip_size(stream, round((min(end, stream.seconds) - start) * stream.rate))
        wanted = end if end == math.inf else round(end * stream.rate) - round(start * stream.rate)
        blocks, n_frames = [], 0
        for block in _blocks(stream, wanted, is_stretch=start > 0 or end < math.inf):
            blocks.append(block)
            _require_clip_size(stream, n_frames := n_frames + len(block))
    _require_within(end - _OVERRUN_SECONDS, start + n_frames / stream.rate)
    channels = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
    if channel is None or math.isnan(channel):
        return channels, stream
    if channel not in range(1, stream.n_channels + 1):
        raise AudioError(f"there is no channel {channel:g}: the file has {stream.n_channels}, counted from 1")
    return channels[:, [int(channel) - 1]], stream


def read_short(path: str | Path, seconds: float) -> tuple[np.ndarray | None, Stream]:
    """The same for a whole file, with None for the array when the file lasts longer than ``seconds``."""
    with _opened(Path(path)) as stream:
        if (stream.seconds or 0) > seconds:
            return None, stream
        channels = np.concatenate(list(_blocks(stream, int(seconds * stream.rate) + 1)))
    return None if len(channels) > seconds * stream.rate else channels, stream


def read_blocks(path: str | Path, seconds: float = 32.0, mixed: bool = True) -> Iterator[np.ndarray]:
    """Yield a file of any length at 16 kHz, in consecutive blocks of ``seconds``: mono, or frames by channels.

    Memory holds one block, and the resampler runs on across blocks, so they join without a seam.
    """
    with _opened(Path(path)) as stream:
        n_channels = 1 if mixed else stream.n_channels
        resampler = soxr.ResampleStream(stream.rate, SAMPLE_RATE, n_channels)

        def resampled() -> Iterator[np.ndarray]:
            for block in _blocks(stream, math.inf, size=max(round(seconds * stream.rate), 1)):
                block = to_mono(block)[:, None] if mixed else block
                yield block if stream.rate == SAMPLE_RATE else resampler.resample_chunk(block)
            yield resampler.resample_chunk(np.empty((0, n_channels), np.float32), last=True)

        read = reader(resampled(), n_channels)
        while len(block := read(round(seconds * SAMPLE_RATE))):
            yield block[:, 0] if mixed else block


def to_mono(channels: np.ndarray) -> np.ndarray:
    """Average a frames-by-channels array, or start from its loudest channel when the average is much weaker.

    That happens when a channel is dead, wired in opposite phase, or holds someone who says little. What the other
    channels hold beyond the loudest is then added, unless it is steady noise or 50 dB down.
    """
    if channels.shape[1] == 1:
        return channels[:, 0]
    energy = np.square(channels).sum(axis=0)
    average = channels.mean(axis=1)
    if not np.square(average).sum() < 0.3 * energy.max():
        return average
    loudest = channels[:, energy.argmax()]
    beyond = channels - np.outer(loudest, loudest @ channels / energy.max())
    levels = np.add.reduceat(np.square(beyond), np.arange(0, max(len(beyond) - _LEVEL_FRAMES, 1), _LEVEL_FRAMES))
    floor = np.maximum(30 * np.quantile(levels, 0.1, axis=0), 1e-5 * _LEVEL_FRAMES * energy.max() / len(channels))
    has_own_sound = levels.max(axis=0) > floor
    return loudest + beyond[:, has_own_sound].sum(axis=1) if has_own_sound.any() else np.ascontiguousarray(loudest)


def is_media(path: Path) -> bool:
    """Whether a file opens as audio, whatever its name."""
    try:
        with _opened(path):
            return True
    except AudioError as error:
        return str(error) == CUT_SHORT


@contextmanager
def _opened(path: Path, start: float = 0.0) -> Iterator[Stream]:
    parts, opening = parts_of(path)
    is_simple = len(parts) == 1 and not (parts[0].outgrew_header or parts[0].has_many_streams)
    with ExitStack() as cleanup:
        if not (stream := open_sndfile(path, start, cleanup) if is_simple and SNDFILE_FORMATS.match(opening) else None):
            from sercomp.audio.libav import open_libav

            stream = open_libav(parts, start, cleanup)
        if stream.rate < LOWEST_RATE:
            raise AudioError(f"the sample rate of {stream.rate} Hz is under the limit of {LOWEST_RATE} Hz")
        require_file_length(stream.seconds or 0)
        yield stream


def _blocks(stream: Stream, wanted: float, size: float = math.inf, is_stretch: bool = False) -> Iterator[np.ndarray]:
    """Blocks of at most ``size`` frames, until there have been ``wanted`` frames or the file ends."""
    size, done = min(size, _SAMPLES_AT_ONCE // stream.n_channels), 0
    while done < wanted and len(block := stream.read(int(min(size, wanted - done)))):
        if not np.isfinite(block).all():
            raise AudioError("the file holds samples that are not numbers")
        done += len(block)
        yield block
    if not done:
        raise AudioError("the file holds no samples" + " between those times" * is_stretch)


def _require_within(time: float, file_seconds: float) -> None:
    if file_seconds <= time < math.inf:
        raise AudioError(f"the clip's times, read as seconds, go past the file's end at {file_seconds:.2f} s")


def _require_clip_size(stream: Stream, n_frames: int) -> None:
    if n_frames > LONGEST_CLIP_SECONDS * stream.rate or n_frames * stream.n_channels > MOST_CLIP_SAMPLES:
        raise AudioError(
            f"the clip is over the limit of {LONGEST_CLIP_SECONDS // 60} minutes or {MOST_CLIP_SAMPLES:,} samples; "
            "list its parts with start and end times"
        )
