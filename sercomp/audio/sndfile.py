"""Read WAV, FLAC, AIFF and Ogg with libsndfile, which is quick and seeks to the sample."""

import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from sercomp.audio.container import FORGIVEN_BYTES, is_placeholder
from sercomp.audio.stream import CORRUPT, CUT_SHORT, Stream
from sercomp.errors import AudioError

#: libsndfile must not see MP3, even inside a WAV: it guesses the length, and prints the decoder's complaints.
SNDFILE_FORMATS = re.compile(rb"RIFF(?!....WAVEfmt ....U\0)|RIFX|RF64|riff|FORM|\.snd|fLaC|OggS", re.DOTALL)
#: How libsndfile's log says that a header promises more bytes than there are.
_BROKEN_PROMISE = re.compile(r"^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_FRAMES = 2**62


class _Onward(soundfile.SoundFile):
    """soundfile seeks after each read of a seekable file, which only costs time."""

    def seekable(self) -> bool:
        return False


def open_sndfile(path: Path, start: float, cleanup: ExitStack) -> Stream | None:
    """Open a file at ``start`` seconds, or return None when libsndfile cannot read all of it."""
    try:
        file = cleanup.enter_context(_Onward(path))
        if position := min(round(start * file.samplerate), file.frames):
            file.seek(position)
    except (soundfile.LibsndfileError, TypeError, UnicodeError):
        return None
    for promised, present in _BROKEN_PROMISE.findall(file.extra_info):
        if int(promised) > int(present) + FORGIVEN_BYTES and not is_placeholder(int(promised)):
            raise AudioError(CUT_SHORT)
    if not 0 < file.frames < _UNKNOWN_FRAMES:
        return None

    def read(n_frames: int) -> np.ndarray:
        nonlocal position
        if position == file.frames:
            return np.empty((0, file.channels), np.float32)
        try:
            frames = file.read(min(n_frames, file.frames - position), dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise AudioError(CORRUPT) from error
        position += len(frames)
        if not len(frames) and file.frames - position > file.samplerate / 10:
            raise AudioError(CUT_SHORT)
        return frames

    return Stream(file.format, file.samplerate, file.channels, file.frames / file.samplerate, read)
