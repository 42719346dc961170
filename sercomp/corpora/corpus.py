"""What sercomp knows about a named corpus, and the folder walk that its readers share."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sercomp.corpora.table import clip_table
from sercomp.errors import SercompError

AUDIO_SUFFIXES = frozenset({".wav", ".flac", ".aif", ".aiff", ".ogg", ".opus", ".mp3"})
_LOSSLESS_SUFFIXES = frozenset({".wav", ".flac", ".aif", ".aiff"})


@dataclass(frozen=True)
class Corpus:
    """A corpus's facts and its reader."""

    name: str
    title: str
    language: str
    elicitation: str
    #: The number of clips in a complete copy, or None when it varies between releases.
    n_clips: int | None
    licence: str
    credit: str
    source: str
    #: Yields a row per clip, with at least ``id``, ``path``, ``speaker`` and ``emotion``.
    rows: Callable[[Path], Iterator[dict[str, Any]]]

    def read(self, folder: str | Path) -> pd.DataFrame:
        """Return the table of the clips under ``folder``, sorted by id."""
        folder = Path(folder).expanduser().absolute()
        if not folder.is_dir():
            raise SercompError(f"There is no folder {folder}. {self.how_to_get()}")
        rows = sorted(self.rows(folder), key=lambda row: row["id"])
        if not rows:
            raise SercompError(f"No file under {folder} is named like a {self.title} clip. {self.how_to_get()}")
        clips = clip_table(rows, self.name, people=self.name)
        return clips.assign(language=self.language, elicitation=self.elicitation)

    def how_to_get(self) -> str:
        return f"Get {self.title} from {self.source} and unpack it into $SERCOMP_DATA/{self.name}."


def files_under(folder: Path) -> Iterator[Path]:
    """Every file at any depth, in a fixed order, without hidden ones such as macOS's ``._`` shadows."""
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def find_file(folder: Path, name: str) -> Path | None:
    """The first file called ``name`` at any depth."""
    return next((path for path in files_under(folder) if path.name.lower() == name.lower()), None)


def matching_audio(folder: Path, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
    """The audio files whose stem matches ``pattern``. Of several copies of a clip, one counts: a lossless one."""
    audio = [path for path in files_under(folder) if path.suffix.lower() in AUDIO_SUFFIXES]
    seen = set()
    for path in sorted(audio, key=lambda path: path.suffix.lower() not in _LOSSLESS_SUFFIXES):
        if path.stem not in seen and (match := re.fullmatch(pattern, path.stem)):
            seen.add(path.stem)
            yield path, match
