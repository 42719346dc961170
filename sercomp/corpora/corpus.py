"""What sercomp knows about a named corpus, and the folder walk that its readers share."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pandas as pd

from sercomp.corpora.origins import Origin
from sercomp.corpora.paths import resolved_paths
from sercomp.corpora.table import clip_table, standard_emotion
from sercomp.errors import SercompError
from sercomp.folders import data_folder

log = logging.getLogger(__name__)
_LOSSLESS = "wav flac aif aiff caf sph wave bwf w64 rf64 aifc au snd nist wv ape tta voc"
_LOSSY = "ogg oga opus mp3 m4a aac wma amr mp2 mpga m4b m4r mka weba spx ac3 eac3 dts awb 3ga gsm dss ra"
_VIDEO = "mp4 mov mkv webm avi 3gp flv m4v wmv asf mpg mpeg ts mts m2ts vob ogv 3g2 f4v mxf qt rm dv"
_BEST_FIRST = [f".{suffix}" for suffix in f"{_LOSSLESS} {_LOSSY} {_VIDEO}".split()]
AUDIO_SUFFIXES = frozenset(_BEST_FIRST)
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

    def read(self, folder: str | Path) -> pd.DataFrame:
        """Return the table of the clips under ``folder``, sorted by id."""
        return self.survey(folder)[0]

    def survey(self, folder: str | Path) -> tuple[pd.DataFrame, int]:
        """Return the table of the clips under ``folder``, and how many a complete copy has."""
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


def files_under(folder: Path) -> Iterator[Path]:
    """Every file at any depth, in a fixed order, without hidden ones such as macOS's ``._`` shadows."""
    for parent, subfolders, names in os.walk(folder, onerror=_warn_unlisted, followlinks=True):
        if Path(parent).is_symlink() and Path(parent).parent.resolve().is_relative_to(Path(parent).resolve()):
            # A link back to a folder above would list every file again and again.
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _warn_unlisted(error: OSError) -> None:
    if not isinstance(error, NotADirectoryError):
        log.warning(f"The folder {error.filename} was passed over: {error.strerror}.")


def matching_files(folder: Path, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
    """The files whose name matches ``pattern``. With slashes in it, the pattern covers their folders too."""
    ending = _ending(pattern)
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
    ending, seen = _ending(pattern), set()
    for path in sorted(audio, key=lambda path: _BEST_FIRST.index(path.suffix.lower())):
        if (match := ending.search(path.as_posix().removesuffix(path.suffix))) and match[0] not in seen:
            seen.add(match[0])
            yield path, match


def named_clips(folder: Path, pattern: str, codes: Mapping[str, str] | None = None) -> Rows:
    """A row for each clip whose name matches, with the pattern's named groups as columns.

    The group ``emotion`` is one of ``codes`` or a spelling in the vocabulary. ``gender`` opens with F or M.
    """
    for path, match in matching_audio(folder, pattern):
        fields = match.groupdict()
        emotion = (codes or {}).get(fields["emotion"]) or standard_emotion(fields["emotion"])
        gender = GENDERS.get(fields.pop("gender", "")[:1].upper())
        yield {"id": path.stem, "path": path, "gender": gender, **fields, "emotion": emotion}


def refuse_audio(folder: Path, pattern: str, its_corpus: str, wanted: str) -> None:
    """Stop at a name that only a look-alike corpus has, since that corpus's other clips would get wrong labels."""
    for path, _ in matching_audio(folder, pattern):
        raise SercompError(f"{path} is named like a clip of {its_corpus}, not of {wanted}. Give each its own folder.")


def audio_by_name(folder: Path) -> dict[str, Path]:
    """The audio files by their stems, for readers that start from a list of labels."""
    return {path.stem: path for path, _ in matching_audio(folder, "[^/]+")}


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(f"/(?:{pattern})$")
