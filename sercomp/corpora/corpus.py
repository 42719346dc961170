"""What sercomp knows about a named corpus."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pandas as pd

from sercomp.corpora.files import resolved_paths
from sercomp.corpora.origins import Origin
from sercomp.corpora.table import clip_table
from sercomp.errors import SercompError
from sercomp.folders import data_folder

GENDERS = {"F": "female", "M": "male"}
#: The emotion of a clip on which the raters did not agree.
UNDECIDED = "undecided"
Rows = Iterator[dict[str, Any]]


class NoClipsError(SercompError):
    """A folder holds nothing of the corpus that it was taken for."""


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
    #: Yields a row per clip, with at least ``id``, ``path``, ``speaker`` and ``emotion``. The path is None
    #: when the corpus's labels list a clip whose audio is missing.
    rows: Callable[[Path], Rows]
    #: Where ``sercomp download`` gets it, or None when users must get it themselves.
    origin: Origin | None = None
    #: What its publisher asks of those who download it.
    request: str = ""
    #: The corpus whose folder and speakers this one shares.
    part_of: str | None = None
    #: What a reader of results must know about its labels or speakers.
    note: str = ""

    @property
    def home(self) -> Path:
        """Where its audio is looked for."""
        return data_folder() / (self.part_of or self.name)

    def survey(self, folder: str | Path) -> tuple[pd.DataFrame, int]:
        """Return the table of the clips under ``folder``, sorted by id, and how many a complete copy has."""
        folder = Path(folder).expanduser().absolute()
        if not folder.is_dir():
            raise SercompError(f"There is no folder {folder}. {self.how_to_get()}")
        listed: dict[str, dict[str, Any]] = {}
        try:
            for row in self.rows(folder):
                listed.setdefault(row["id"], row)
        except SercompError:
            raise
        except (KeyError, ValueError, ParseError) as error:
            raise SercompError(
                f"The label files under {folder} are not as in the {self.title} release "
                f"({type(error).__name__}: {str(error).strip()}). Restore them, or list the clips in a manifest."
            ) from error
        rows = [listed[clip] for clip in sorted(listed) if listed[clip]["path"]]
        if not rows:
            raise NoClipsError(f"Found no labelled {self.title} audio under {folder}. {self.how_to_get()}")
        clips = clip_table(rows, self.name, people=self.part_of or self.name)
        clips["path"] = resolved_paths(clips["path"])
        return clips.assign(language=self.language, elicitation=self.elicitation), self.n_clips or len(listed)

    def how_to_get(self) -> str:
        by_hand = f"{self.title} from {self.source} and unpack it into $SERCOMP_DATA/{self.home.name}."
        return f"Run 'sercomp download {self.name}', or get {by_hand}" if self.origin else f"Get {by_hand}"
