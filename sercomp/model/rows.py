"""The rows that a file gets in `predict`'s table, before any emotion is known."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sercomp.audio.channels import voices, without_crosstalk
from sercomp.audio.decode import SAMPLE_RATE, Recording, read_blocks, read_short, to_mono
from sercomp.audio.speech import waveform_of
from sercomp.errors import AudioError
from sercomp.model.segments import LONGEST_SEGMENT_SECONDS, holds_speech, speech_segments

NO_SPEECH = "no speech was found"


class Row(NamedTuple):
    """A stretch of speech, or with a ``note``, why a file has none. The channel None is the mix of all."""

    path: Path
    start: float = math.nan
    end: float = math.nan
    channel: int | None = None
    is_whole: bool = True
    is_one_of_several: bool = False
    note: str = ""


def rows_of(path: Path) -> list[Row]:
    """A row for each stretch of speech, in order of time, and a last one if something is wrong with the file."""
    rows: list[Row] = []
    fault: list[Row] = []
    try:
        short, stream = read_short(path, LONGEST_SEGMENT_SECONDS)
        for row in _long_rows(path, stream.n_channels) if short is None else _short_rows(path, short, stream.rate):
            rows.append(row)
    except AudioError as error:
        fault = [Row(path, note=str(error))]
    is_split = len({row.channel for row in rows}) > 1
    return [row._replace(is_one_of_several=is_split) for row in sorted(rows, key=lambda row: row.start)] + fault


def _short_rows(path: Path, channels: np.ndarray, rate: int) -> list[Row]:
    seconds, blocks = len(channels) / rate, [Recording(channels, rate).resampled()] if channels.shape[1] > 1 else []
    rows = []
    for channel, own in (voices(lambda: blocks) if blocks and len(blocks[0]) else {None: None}).items():
        if channel is None or own is None:
            sound = waveform_of(Recording(to_mono(channels) if channel is None else channels[:, channel - 1], rate))
            rows += [Row(path, 0.0, seconds, channel)] * holds_speech(sound)
        elif holds_speech(sound := next(without_crosstalk(blocks, channel, own))):
            first, last = np.flatnonzero(sound)[[0, -1]] / SAMPLE_RATE
            rows.append(Row(path, first, last, channel, is_whole=False))
    return rows or [Row(path, 0.0, seconds, note=NO_SPEECH)]


def _long_rows(path: Path, n_channels: int) -> Iterator[Row]:
    """The utterances as far as the file can be read, and then the error if that is not to its end."""
    n_samples, fault, is_silent = 0, None, True

    def blocks(mixed: bool = False) -> Iterator[np.ndarray]:
        nonlocal n_samples, fault
        n_samples = 0
        try:
            for block in read_blocks(path, mixed=mixed):
                n_samples += len(block)
                yield block
        except AudioError as error:
            fault = error
            if not n_samples:
                raise

    for channel, own in (voices(blocks) if n_channels > 1 else {None: None}).items():
        sound = blocks(mixed=True) if channel is None else without_crosstalk(blocks(), channel, own)
        for start, end in speech_segments(sound):
            is_silent = False
            yield Row(path, start, end, channel, is_whole=False)
    if fault:
        raise fault
    if is_silent:
        yield Row(path, 0.0, n_samples / SAMPLE_RATE, note=NO_SPEECH)
