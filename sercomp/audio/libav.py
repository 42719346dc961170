"""Read MP3, M4A, video and whatever else libsndfile cannot, with each sample at the time that a player shows."""

import logging
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import av
import numpy as np

from sercomp.audio.container import Part
from sercomp.audio.demux import Place, format_of, frames_from, opened
from sercomp.audio.stream import CORRUPT, Stream, reader, require_file_length
from sercomp.errors import AudioError

log = logging.getLogger(__name__)
#: Timestamps are rounded and they jitter, so frames follow each other unless they are further off than this.
_JITTER_SECONDS = 0.1
#: In a broadcast or a fragment of one, a leap this long is a clock that was set anew, and no silence.
_LEAP_SECONDS = 600
_SEEK_AFTER_SECONDS, _MARK_EVERY_SECONDS = 30, 5


@dataclass(frozen=True)
class _Track:
    parts: tuple[Part, ...]
    number: int
    rate: int
    layout: str
    n_channels: int


class _Mark(NamedTuple):
    """A frame's position on the player's clock, in samples, and all that is needed to read on from that frame."""

    position: float = 0
    part: int = 0
    place: Place | None = None
    #: The seconds to add to the part's timestamps.
    shift: float = 0


def open_libav(parts: tuple[Part, ...], start: float, cleanup: ExitStack) -> Stream:
    """Open a file at ``start`` seconds. The channels of its audio tracks lie side by side."""
    name, tracks = _tracks(parts)
    rate, reads = tracks[0].rate, []
    first = round(start * rate)
    for track in tracks:
        marks = _marks(track) if start > _SEEK_AFTER_SECONDS else []
        mark = next((mark for mark in reversed(marks) if mark.position <= first), _Mark())
        reads.append(reader(cleanup.enter_context(closing(_blocks(track, mark))), track.n_channels))
        early = first - round(mark.position)
        while early and len(dropped := reads[-1](min(early, rate))):
            early -= len(dropped)

    def read(n_frames: int) -> np.ndarray:
        blocks = [read_track(n_frames) for read_track in reads]
        return np.hstack([np.pad(block, ((0, max(map(len, blocks)) - len(block)), (0, 0))) for block in blocks])

    return Stream(name.upper().removesuffix("SPHERE"), rate, sum(track.n_channels for track in tracks), None, read)


@lru_cache(maxsize=1024)
def _tracks(parts: tuple[Part, ...]) -> tuple[str, list[_Track]]:
    """The format, and the tracks at the highest rate and with the widest layout that any part begins with."""
    rate, layouts = 0, dict[int, av.AudioLayout]()
    for part in parts:
        with opened(part) as container:
            name = format_of(container)
            require_file_length((container.duration or 0) / av.time_base if name in ("mov", "matroska") else 0)
            if not container.streams.audio:
                raise AudioError("the file has no audio track")
            for number, stream in enumerate(container.streams.audio):
                if (codec := stream.codec_context) and codec.sample_rate and codec.channels:
                    rate, widest = max(rate, codec.sample_rate), layouts.get(number, codec.layout)
                    layouts[number] = widest if widest.nb_channels > codec.channels else codec.layout
                elif len(container.streams.audio) > 1:
                    log.warning(f"Audio track {number + 1} of {part.path} cannot be decoded, and is left out.")
    if not layouts:
        raise AudioError(CORRUPT)
    return name, [_Track(parts, number, rate, layout.name, layout.nb_channels) for number, layout in layouts.items()]


def _timed(track: _Track, mark: _Mark) -> Iterator[tuple[_Mark, av.AudioFrame]]:
    """Each frame from a mark onwards, with its own mark. This is the one clock, wherever reading starts."""
    position, first_part, place, shift = mark
    for number, part in list(enumerate(track.parts))[first_part:]:
        with opened(part) as container:
            name, origin = format_of(container), (container.start_time or 0) / av.time_base
        if place is None:
            # MP4 and Matroska have a timeline from zero. Other formats start at their first picture or sound.
            shift = position / track.rate - (0 if name in ("mov", "matroska") and origin < _LEAP_SECONDS else origin)
        just_dropped = False
        for here, frame in frames_from(part, track.number, place):
            # Bare AAC has no timestamps, and those that FFmpeg makes up are wrong once the rate has changed.
            late = 0 if here[1] is None or name == "aac" else here[1] + shift - position / track.rate
            if just_dropped := -2 * _JITTER_SECONDS < late < -_JITTER_SECONDS and not just_dropped and here != place:
                # The sound card's clock ran fast, and the sound would drift away from the picture.
                continue
            if late < -2 * _JITTER_SECONDS or (late > _LEAP_SECONDS and name in ("mpeg", "mpegts")):
                shift -= late
            elif late > (_JITTER_SECONDS if position else _JITTER_SECONDS / 10):
                position += round(late * track.rate)
            require_file_length(position / track.rate)
            yield _Mark(position, number, here, shift), frame
            position += frame.samples * track.rate / frame.rate
        place = None


@lru_cache(maxsize=256)
def _marks(track: _Track) -> list[_Mark]:
    """Marks a few seconds apart, from one reading of the whole track. A fault is met by those who read that far."""
    marks = [_Mark()]
    with suppress(AudioError):
        for mark, _ in _timed(track, _Mark()):
            if mark.place and all(mark.place) and mark.position > marks[-1].position + _MARK_EVERY_SECONDS * track.rate:
                marks.append(mark)
    return marks


def _blocks(track: _Track, first: _Mark) -> Generator[np.ndarray, None, None]:
    """The samples from a mark onwards, at one rate and in one layout, with silence in the gaps."""

    def converted(frame: av.AudioFrame | None) -> Iterator[np.ndarray]:
        try:
            return (out.to_ndarray().reshape(-1, track.n_channels) for out in resampler.resample(frame))
        except av.FFmpegError as error:
            raise AudioError(CORRUPT) from error

    position, kind, resampler = first.position, None, av.AudioResampler()
    for mark, frame in _timed(track, first):
        gap, previous, kind = round(mark.position - position), kind, (frame.format.name, frame.layout.name, frame.rate)
        if gap or kind != previous:
            yield from converted(None)
            resampler = av.AudioResampler("flt", track.layout, track.rate)
            for done in range(0, gap, track.rate):
                yield np.zeros((min(gap - done, track.rate), track.n_channels), np.float32)
        frame.pts, position = None, mark.position + frame.samples * track.rate / frame.rate
        yield from converted(frame)
    yield from converted(None)
