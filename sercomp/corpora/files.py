"""Find a corpus's files, and give each one spelling, so that comparing paths compares recordings."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath

from sercomp.errors import SercompError

log = logging.getLogger(__name__)
_LOSSLESS = "wav flac aif aiff caf sph wave bwf w64 rf64 aifc au snd nist wv ape tta voc"
_LOSSY = "ogg oga opus mp3 m4a aac wma amr mp2 mpga m4b m4r mka weba spx ac3 eac3 dts awb 3ga gsm dss ra"
_VIDEO = "mp4 mov mkv webm avi 3gp flv m4v wmv asf mpg mpeg ts mts m2ts vob ogv 3g2 f4v mxf qt rm dv"
_BEST_FIRST = [f".{suffix}" for suffix in f"{_LOSSLESS} {_LOSSY} {_VIDEO}".split()]
AUDIO_SUFFIXES = frozenset(_BEST_FIRST)
Listing = dict[str, os.DirEntry[str] | None]


def files_under(folder: Path) -> Iterator[Path]:
    """Every file at any depth, in a fixed order, without hidden ones such as macOS's ``._`` shadows."""

    def warn(error: OSError) -> None:
        log.warning(f"The folder {error.filename} was passed over: {error.strerror}.")

    for parent, subfolders, names in os.walk(folder, onerror=warn, followlinks=True):
        if Path(parent).is_symlink() and Path(parent).parent.resolve().is_relative_to(Path(parent).resolve()):
            # A link back to a folder above would list every file again and again.
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def matching_files(folder: Path, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
    """The files whose name matches ``pattern``. With slashes in it, the pattern covers their folders too."""
    ending = re.compile(f"/(?:{pattern})$")
    return ((path, match) for path in files_under(folder) if (match := ending.search(path.as_posix())))


def find_file(folder: Path, *names: str) -> Path | None:
    """The first file at any depth that has one of the names."""
    wanted = {name.lower() for name in names}
    return next((path for path in files_under(folder) if path.name.lower() in wanted), None)


def require_file(folder: Path, *names: str) -> Path:
    if (path := find_file(folder, *names)) is None:
        raise SercompError(f"There is no {names[0]} under {folder}. It holds the labels; copy it from the release.")
    return path


def matching_audio(folder: Path, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
    """The same for audio, matched without its suffix. Of several copies of a clip, one counts: a lossless one."""
    audio = [path for path in files_under(folder) if path.suffix.lower() in AUDIO_SUFFIXES]
    ending, seen = re.compile(f"/(?:{pattern})$"), set()
    for path in sorted(audio, key=lambda path: _BEST_FIRST.index(path.suffix.lower())):
        if (match := ending.search(path.as_posix().removesuffix(path.suffix))) and match[0] not in seen:
            seen.add(match[0])
            yield path, match


def audio_by_name(folder: Path) -> dict[str, Path]:
    """The audio files by their stems, for readers that start from a list of labels."""
    return {path.stem: path for path, _ in matching_audio(folder, "[^/]+")}


def folded(name: str) -> str:
    """A name without the differences that people do not see: letter case, spacing and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def resolved_paths(paths: Iterable[str | PurePath]) -> list[str]:
    """Absolute paths without ``..`` or links, in the letter case on disk. Each folder is listed once."""
    listings: dict[str, Listing] = {}
    resolved = []
    for path in paths:
        anchor, *names = PurePath(path).parts
        found = anchor.upper()
        for name in names:
            if found not in listings:
                listings[found] = _listing(found)
            entry = listings[found].get(name) or listings[found].get(f"/{folded(name)}")
            found = entry.path if entry else str(PurePath(found, name))
            if not entry or entry.is_symlink():
                # A name that the system cannot encode is reported later, like any missing file.
                with suppress(UnicodeEncodeError):
                    found = os.path.realpath(found)
        resolved.append(found)
    return resolved


def _listing(folder: str) -> Listing:
    """A folder's entries by their name, and by ``/`` and their folded name unless that fits two."""
    listing: Listing = {}
    try:
        for entry in list(os.scandir(folder)):
            key = f"/{folded(entry.name)}"
            listing |= {entry.name: entry, key: None if key in listing else entry}
    except (OSError, UnicodeEncodeError):
        return {}
    return listing
