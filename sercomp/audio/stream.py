"""What an open audio file offers, whichever library reads it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from sercomp.errors import AudioError

CORRUPT = "the file is corrupt or not audio"
CUT_SHORT = "the file is cut short, so copy or export it again"
LONGEST_FILE_HOURS = 24
#: Returns that many more frames as a frames-by-channels float32 array, or fewer at the end.
Read = Callable[[int], np.ndarray]


@dataclass(frozen=True)
class Stream:
    """An open audio file.

    Attributes:
        format: What the file holds, whatever its name says, such as ``WAV`` or ``AIFF``.
        seconds: The whole file's length, or None when only reading it through can tell.
    """

    format: str
    rate: int
    n_channels: int
    seconds: float | None
    read: Read


def reader(blocks: Iterator[np.ndarray], n_channels: int) -> Read:
    """Read any number of frames from consecutive blocks of other sizes."""
    rest = np.empty((0, n_channels), np.float32)

    def read(n_frames: int) -> np.ndarray:
        nonlocal rest
        held, n_held = [rest], len(rest)
        while n_held < n_frames and (block := next(blocks, None)) is not None:
            held.append(block)
            n_held += len(block)
        frames, rest = np.split(np.concatenate(held), [n_frames])
        return frames

    return read


def require_file_length(seconds: float) -> None:
    if seconds > LONGEST_FILE_HOURS * 3600:
        raise AudioError(f"the file is over the limit of {LONGEST_FILE_HOURS} hours; split it")
