"""What an open audio file offers, whichever library reads it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

CORRUPT = "the file is corrupt or not audio"
CUT_SHORT = "the file is cut short, so copy or export it again"


@dataclass(frozen=True)
class Stream:
    """An open audio file.

    Attributes:
        format: What the file holds, whatever its name says, such as ``WAV`` or ``AIFF``.
        seconds: The whole file's length, or None when its header does not give one.
        read: Returns the next frames as a frames-by-channels float32 array, and none at the end.
    """

    format: str
    rate: int
    n_channels: int
    seconds: float | None
    read: Callable[[int], np.ndarray]
