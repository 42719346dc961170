"""Read WAV, FLAC, MP3, Ogg and AIFF with libsndfile, which by itself passes a part of a file for the whole."""

import os
import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from sercomp.audio.stream import CORRUPT, CUT_SHORT, Stream
from sercomp.errors import AudioError

#: How libsndfile's log says that a header promises more bytes than there are.
_BROKEN_PROMISE = re.compile(r"^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
#: Programs that record to a pipe write a size this large, because they cannot know the real one.
_PLACEHOLDER_BYTES = range(0x7F00_0000, 2**32)
_FORGIVEN_BYTES = 1024
_UNKNOWN_FRAMES = 2**62


class _Onward(soundfile.SoundFile):
    """soundfile seeks after each read of a seekable file, which makes an MP3 decoder lose its bit reservoir."""

    def seekable(self) -> bool:
        return False


def open_sndfile(path: Path, start: float, cleanup: ExitStack) -> Stream | None:
    """Open a file at ``start`` seconds, or return None when libsndfile cannot read all of it."""
    try:
        file = cleanup.enter_context(_Onward(path))
        is_sized = file.frames < _UNKNOWN_FRAMES
        if file.format == "MP3" and not _has_length_tag(path):
            is_sized = False
            # libsndfile guesses this length from the first frame, and would stop there though sound goes on.
            if len(soundfile.read(path, start=-1)[0]):
                return None
    except (soundfile.LibsndfileError, TypeError, UnicodeError):
        return None
    for promised, present in _BROKEN_PROMISE.findall(file.extra_info):
        if int(promised) > int(present) + _FORGIVEN_BYTES and int(promised) not in _PLACEHOLDER_BYTES:
            raise AudioError(CUT_SHORT)
    if not file.frames:
        return None
    position = min(round(start * file.samplerate), file.frames)
    try:
        # An MP3's last bits depend on whether it was rewound, and soundfile.read rewinds it.
        if position or file.format == "MP3":
            file.seek(position)
    except soundfile.LibsndfileError:
        return None

    def read(n_frames: int) -> np.ndarray:
        nonlocal position
        try:
            frames = file.read(min(n_frames, file.frames - position), dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise AudioError(CORRUPT) from error
        position += len(frames)
        if is_sized and not len(frames) and file.frames - position > file.samplerate / 10:
            raise AudioError(CUT_SHORT)
        return frames

    return Stream(
        file.format, file.samplerate, file.channels, file.frames / file.samplerate if is_sized else None, read
    )


def _has_length_tag(path: Path) -> bool:
    with path.open("rb") as file:
        opening = file.read(10)
        if opening.startswith(b"ID3"):
            file.seek(sum(byte << 7 * place for place, byte in enumerate(opening[:5:-1])), os.SEEK_CUR)
        return re.search(b"Xing|Info", file.read(64)) is not None
