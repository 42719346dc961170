"""A user's own corpus, listed in a CSV or xlsx file with the columns ``path``, ``speaker`` and ``emotion``."""

import logging
import os
import posixpath
import unicodedata
from functools import cache
from pathlib import Path

import pandas as pd

from sercomp.corpora.table import clip_table
from sercomp.corpora.user.labels import SKIP, emotions_of, how_to_map
from sercomp.corpora.user.spreadsheet import read_columns, refuse_first
from sercomp.corpora.user.times import read_times
from sercomp.errors import SercompError

log = logging.getLogger(__name__)

_IN_SECONDS = r"( ?time)?( (in )?(s|secs?|seconds))?"
_REQUIRED = {
    "path": r"(audio|wav|file) ?(path|name|file|filename)?",
    "speaker": r"(speaker|spkr?|actor|subject) ?(id|name)?",
    "emotion": r"(emotion ?)?label",
}
_DESCRIPTIVE = {"gender": "sex", "sentence": "sentence ?id", "language": "", "elicitation": ""}
_TIMES = {
    "start": f"(start|begin|onset){_IN_SECONDS}",
    "end": f"(end|stop){_IN_SECONDS}",
    "time in another unit": r"start( ?time)? (in )?(ms|msec|milliseconds|samples?|frames?|min|minutes)",
}
_GENDERS = {"m": "male", "man": "male", "f": "female", "woman": "female"}
_SPREADSHEET_ERROR = r"(?i)#?N/A|#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)"


def read_manifest(path: str | Path) -> pd.DataFrame:
    """Return the corpus table of a manifest, named after the file. Audio paths are relative to the file.

    Labels outside the vocabulary are mapped by a file beside it: ``NAME.labels.csv`` for ``NAME.csv``.
    """
    path = Path(path).expanduser().absolute()
    rows = read_columns(path, _REQUIRED, _DESCRIPTIVE | _TIMES)
    if rows.empty:
        raise SercompError(f"{path.name} lists no clips.")
    if "time in another unit" in rows and "start" not in rows:
        raise SercompError(f"{path.name} has times in another unit. Give them in seconds, as start and end.")
    rows = _with_emotions(path, rows)
    for column in ("path", "speaker"):
        _require_filled(path, rows[column])
    for column in rows.filter(["speaker", *_DESCRIPTIVE]):
        rows[column] = rows[column].str.normalize("NFKC")
    names = _file_names(path, rows["path"])
    speakers = _speakers(path, rows["speaker"])
    clips = rows.filter(["emotion", *_DESCRIPTIVE]).replace("", None).assign(id=names, speaker=speakers)
    clips["path"] = [os.path.join(path.parent, name) for name in names.tolist()]  # noqa: PTH118  (ten times faster)
    if "gender" in clips:
        clips["gender"] = clips["gender"].str.lower().str.rstrip(".").replace(_GENDERS)
    if "start" in rows or "end" in rows:
        times = read_times(path, rows)
        spans = [_span(start, end) for start, end in zip(times["start"].fillna(0), times["end"], strict=True)]
        clips = clips.assign(id=names + pd.Series(spans, rows.index), **times)
    refuse_first(path, clips["id"], clips["id"].duplicated(), "{} is listed twice.")
    return clip_table(clips, path.stem, people="manifest").assign(person=people_of(speakers).to_numpy())


def people_of(speakers: pd.Series) -> pd.Series:
    """The ``person`` of each speaker in a user's own corpus, which outlasts letter case and Excel's lost zeros.

    All such corpora share one prefix, so that a speaker who is named in two of them is one person.
    """
    return "manifest/" + _all_folded(speakers).str.replace(r"^0*(\d+?)(?:\.0+)?$", r"\1", regex=True)


def _require_filled(path: Path, cells: pd.Series) -> None:
    refuse_first(path, cells, cells == "", f"the {cells.name} is missing.")
    refuse_first(path, cells, cells.str.fullmatch(_SPREADSHEET_ERROR), f"the {cells.name} is missing; it reads {{}}.")
    refuse_first(path, cells, cells.str.contains(r"[\x00\n]"), f"the {cells.name} {{}} is not one line of text.")


def _with_emotions(path: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that the user's mapping keeps, with their labels in the vocabulary."""
    labels, mapping_file = rows["emotion"], path.with_suffix(".labels.csv")
    emotions = emotions_of(labels, mapping_file)
    unknown = emotions.isna()
    _require_filled(path, labels[unknown])
    refuse_first(path, labels, unknown, f"unknown emotion {{}}. {how_to_map(labels[unknown], mapping_file)}")
    skipped = emotions == SKIP
    if skipped.all():
        raise SercompError(f"{mapping_file.name} skips every clip of {path.name}.")
    if skipped.any():
        log.warning(
            f"{skipped.sum()} of the {len(rows)} clips of {path.name} were skipped, as {mapping_file.name} asks."
        )
    return rows.assign(emotion=emotions)[~skipped]


def _speakers(path: Path, written: pd.Series) -> pd.Series:
    """Each speaker's name as it was first written."""
    is_rounded = written.str.fullmatch(r"\d[.,]\d+E\+\d+")
    refuse_first(path, written, is_rounded, "Excel has rounded the speaker to {}. Format that column as text.")
    folded, people = _all_folded(written), people_of(written)
    names = written.groupby(people).transform("first")
    if (differs := folded != folded.groupby(people).transform("first")).any():
        complaint = f"the speaker {{}} may be {names[differs.idxmax()]!r} or someone else. Write each speaker one way."
        refuse_first(path, written, differs, complaint)
    return names


def _file_names(path: Path, written: pd.Series) -> pd.Series:
    """Paths with forward slashes, spelt as they are on disk. Windows and macOS let another letter case pass."""
    slashed = written.str.replace("\\", "/").str.strip('"')
    if os.name != "nt":
        on_drive = slashed.str.match(r"[A-Za-z]:/")
        refuse_first(path, written, on_drive, "{} is on a Windows drive. Give paths relative to the manifest.")

    @cache
    def entries(folder: str) -> dict[str, str]:
        """A folder's names by their exact and their folded spelling. A folded one that fits two is left out."""
        try:
            names = os.listdir(path.parent / folder)  # noqa: PTH208
        except OSError:
            return {}
        folded: dict[str, str] = {}
        for name in names:
            key = _folded(name)
            folded[key] = "" if key in folded else name
        return {f"/{key}": name for key, name in folded.items()} | {name: name for name in names}

    @cache
    def on_disk(name: str) -> str:
        folder, leaf = posixpath.split(name)
        if not leaf:
            return name
        folder = on_disk(folder)
        return posixpath.join(folder, entries(folder).get(leaf) or entries(folder).get(f"/{_folded(leaf)}") or leaf)

    homed = (str(Path.home()) + name[1:] if name.startswith("~/") else name for name in slashed.tolist())
    return pd.Series([on_disk(posixpath.normpath(name)) for name in homed], written.index)


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _all_folded(names: pd.Series) -> pd.Series:
    return names.map({name: _folded(name) for name in names.unique()})


def _span(start: float, end: float) -> str:
    """What tells a part of a file from the whole in a clip's id, such as ``@1.5-4``."""
    if pd.isna(end):
        return f"@{start:.12g}-" if start else ""
    return f"@{start:.12g}-{end:.12g}"
