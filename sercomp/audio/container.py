"""What the decoders overlook in a file's bytes, such as that several files were joined, or that it is cut short."""

import mmap
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from sercomp.audio.stream import CUT_SHORT
from sercomp.errors import AudioError

FORGIVEN_BYTES = 1024
_OGG_PAGE, _OGG_FIRST_PAGE = b"OggS\0", b"OggS\0\x02"
#: How the formats begin whose decoders stop at the end of the first of several joined files.
_BEGINNINGS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        *(rb"RIFF....WAVE", rb"RF64....WAVE", rb"riff\.\x91\xcf\x11", rb"FORM....AIF", rb"\.snd\0\0\0", rb"NIST_1A\n"),
        *(rb"fLaC.\0\0\x22", _OGG_FIRST_PAGE, rb"caff\0\x01\0\0desc", rb"RIFF....AVI ", rb"0&\xb2u\x8ef\xcf\x11"),
    )
]
#: Where AVI, ASF and CAF, whose decoders stop without a word, state their size.
_STATED_SIZES = re.compile(
    rb"RIFF(?P<little>.{4})AVI "
    rb"|0&\xb2u.*?\xa1\xdc\xab\x8cG\xa9\xcf\x11.{32}(?P<asf>.{8})"
    rb"|caff.*?data(?P<big>[\0\xff].{7})",
    re.DOTALL,
)
_TAG_OR_CHUNK = re.compile(rb"\0?(ID3|TAG|APETAGEX|[\w ]{4}...\0)", re.DOTALL)


@dataclass(frozen=True)
class Part:
    """The bytes of one whole file, inside a file that may hold several. ``modified`` keeps caches fresh.

    Attributes:
        outgrew_header: A WAV whose recorder was interrupted, and left the length that it last wrote.
        has_many_streams: An Ogg file with a picture or several tracks.
    """

    path: Path
    modified: int
    first: int
    end: int
    outgrew_header: bool = False
    has_many_streams: bool = False


def is_placeholder(size: int) -> bool:
    """A program that records to a pipe cannot know the size, and writes one near a large round number."""
    return size < 0 or any(abs(size - unit * round(size / unit)) < size / 2**14 for unit in (2**24, 10**8))


def parts_of(path: Path) -> tuple[tuple[Part, ...], bytes]:
    """The files that were joined into this one, nearly always just itself, and its first bytes."""
    try:
        if not stat.S_ISREG((facts := path.stat()).st_mode):
            raise AudioError("it is not a file")
        with path.open("rb") as file:
            opening = file.read(64)
        if not opening:
            raise AudioError("the file is empty")
        if opening.startswith(b"version https://git-lfs"):
            raise AudioError("the file is a Git LFS pointer, not audio; run 'git lfs pull' in a clone of the corpus")
        whole = Part(path, facts.st_mtime_ns, 0, facts.st_size)
        if opening[8:12] == b"WAVE" and 0 <= whole.end - 8 - int.from_bytes(opening[4:8], "little") < FORGIVEN_BYTES:
            return (whole,), opening
        return _searched_parts(whole), opening
    except OSError as error:
        raise AudioError(f"the file cannot be opened: {error.strerror}") from error


@lru_cache(maxsize=1024)
def _searched_parts(whole: Part) -> tuple[Part, ...]:
    with whole.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if stated := _STATED_SIZES.match(data[:65_536]):
            promised = int.from_bytes(stated[stated.lastindex or 0], "big" if stated["big"] else "little", signed=True)
            if promised > whole.end and not is_placeholder(promised):
                raise AudioError(CUT_SHORT)
        edges = pairwise([*_beginnings(data), whole.end])
        return tuple(_inspected(replace(whole, first=first, end=end), data) for first, end in edges)


def _beginnings(data: mmap.mmap) -> list[int]:
    if data[4:8] == b"ftyp":
        return [at for at in _mp4_boxes(data) if data[at + 4 : at + 8] == b"ftyp"]
    starts = [found.start() for pattern in _BEGINNINGS if pattern.match(data) for found in pattern.finditer(data)]
    # The streams of one Ogg file, such as its picture and its sound, open with a first page each.
    return [0] + [at for last, at in pairwise(starts) if data[:4] != b"OggS" or data.rfind(_OGG_PAGE, 0, at) != last]


def _mp4_boxes(data: mmap.mmap) -> Iterator[int]:
    at, size = 0, 8
    while at < len(data) and size >= 8:
        yield at
        size = int.from_bytes(data[at : at + 4])
        at += (size := int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size)


def _inspected(part: Part, data: mmap.mmap) -> Part:
    if data[:4] == b"OggS":
        # Voice messages often lack the end-of-stream flag, so only a broken last page shows a cut.
        table = data.rfind(_OGG_PAGE, part.first, part.end) + 27
        if table > part.end or table + (n := data[table - 1]) + sum(data[table : table + n]) > part.end:
            raise AudioError(CUT_SHORT)
        return replace(part, has_many_streams=data.find(_OGG_FIRST_PAGE, part.first + 1, part.end) > 0)
    stated_end = part.first + 8 + int.from_bytes(data[part.first + 4 : part.first + 8], "little")
    is_longer = data[:4] + data[8:12] == b"RIFFWAVE" and stated_end + FORGIVEN_BYTES < part.end
    return replace(part, outgrew_header=is_longer and not _TAG_OR_CHUNK.match(data, stated_end))
