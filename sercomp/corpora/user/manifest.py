"""A user's own corpus, listed in a CSV or xlsx file with the columns ``path``, ``speaker`` and ``emotion``."""

import os
import posixpath
from os.path import lexists
from pathlib import Path

import numpy as np
import pandas as pd

from sercomp.corpora.files import folded, resolved_paths
from sercomp.corpora.table import EMOTIONS
from sercomp.corpora.user.clips import own_table, people_of, stretch_names
from sercomp.corpora.user.labels import with_emotions
from sercomp.corpora.user.spreadsheet import ERROR_CELL, read_columns, refuse_first, require_filled
from sercomp.corpora.user.times import MISSING, read_times
from sercomp.errors import SercompError

_REQUIRED = {
    "path": r"(audio|wav|file) ?(path|name|file|filename|filepath)?",
    "speaker": r"(speaker|spkr?|actor|subject) ?(id|name)?",
    "emotion": r"(emotion ?)?label",
}
_DESCRIPTIVE = {"gender": "sex", "sentence": "sentence ?id", "language": "", "elicitation": ""}
_RATINGS = {"arousal": "activation|emo ?act", "valence": "emo ?val", "dominance": "emo ?dom"}
_RATINGS |= {f"votes_{emotion}": "" for emotion in EMOTIONS}
_GENDERS = {"m": "male", "man": "male", "f": "female", "woman": "female"}
_CHANNELS = {"left": "1", "l": "1", "a": "1", "right": "2", "r": "2", "b": "2", "mono": "1"}


def read_manifest(path: str | Path) -> pd.DataFrame:
    """Return the corpus table of a manifest, named after the file. Audio paths are relative to the file.

    Labels outside the vocabulary are mapped by a file beside it: ``NAME.labels.csv`` for ``NAME.csv``.
    """
    path = Path(path).expanduser().absolute()
    rows = read_columns(path, _REQUIRED, _DESCRIPTIVE | _RATINGS | {"channel": "channel (id|no|number)"})
    if rows.empty:
        raise SercompError(f"{path.name} lists no clips.")
    rows = with_emotions(rows, path, path.with_suffix(".labels.csv"))
    for column in ("path", "speaker"):
        require_filled(path, rows[column])
    for column in rows.filter(["speaker", *_DESCRIPTIVE]):
        rows[column] = rows[column].str.normalize("NFKC")
    _require_distinct_speakers(path, rows["speaker"])
    clips = rows.filter(["speaker", "emotion", *_DESCRIPTIVE]).replace("", None).join(read_times(path, rows))
    if "gender" in rows:
        clips["gender"] = clips["gender"].str.lower().str.rstrip(".").replace(_GENDERS)
    if "channel" in rows:
        clips["channel"] = _channels(path, rows["channel"])
    for column in rows.filter(list(_RATINGS)):
        clips[column] = _ratings(path, rows[column])
    names, files = _files(path, rows["path"], is_from_predict="confidence" in rows)
    stretches = stretch_names(clips)
    clips = clips.assign(id=names + stretches, path=files)
    again = (files + stretches).duplicated() | clips["id"].duplicated()
    refuse_first(path, clips["id"], again, "{} is listed twice. Parts of one file need the columns start and end.")
    return own_table(path.stem, clips)


def _require_distinct_speakers(path: Path, written: pd.Series) -> None:
    is_rounded = written.str.fullmatch(r"\d[.,]\d+E\+\d+")
    refuse_first(path, written, is_rounded, "Excel has rounded the speaker to {}. Format that column as text.")
    first = written.groupby(people_of(written)).transform("first")
    if (differs := written.map(folded) != first.map(folded)).any():
        complaint = f"the speaker {{}} may be {first[differs.idxmax()]!r} or someone else. Write each speaker one way."
        refuse_first(path, written, differs, complaint)


def _channels(path: Path, written: pd.Series) -> pd.Series:
    numbers = written.str.lower().replace(_CHANNELS).str.extract(r"^0*([1-9]\d?)(?:[.,]0+)?$")[0].astype(float)
    complaint = "the channel {} is not a number counted from 1. Rename the column if it means something else."
    refuse_first(path, written, numbers.isna() & ~written.str.fullmatch(MISSING), complaint)
    return numbers


def _ratings(path: Path, written: pd.Series) -> pd.Series:
    """Numbers with either decimal mark. A column of words, such as high and low, stays text."""
    given = written.mask(written.str.fullmatch(MISSING) | written.str.fullmatch(ERROR_CELL))
    numbers = pd.to_numeric(given.str.replace(",", ".").str.replace("\u2212", "-"), errors="coerce").astype(float)
    if numbers.isna().all() and given.notna().any():
        return given
    refuse_first(path, written, given.notna() & ~np.isfinite(numbers), f"the {written.name} {{}} is no number.")
    return numbers


def _files(path: Path, written: pd.Series, is_from_predict: bool) -> tuple[pd.Series, pd.Series]:
    """Each file's name for its id, with forward slashes, and its resolved path."""
    slashed = written.str.replace("\\", "/").str.strip('"')
    if os.name != "nt":
        on_drive = slashed.str.match(r"[A-Za-z]:/")
        refuse_first(path, written, on_drive, "{} is on a Windows drive. Give paths relative to the manifest.")
    names = slashed.unique().tolist()
    home, files = _resolved(path.parent, names)
    astray = [name for name, file in zip(names, files, strict=True) if not lexists(file) and lexists(name)]
    if astray and is_from_predict:
        # predict names files as seen from the working folder, wherever it writes its table.
        home, files = _resolved(Path.cwd(), names)
    elif astray:
        complaint = f"{{}} is in {Path.cwd()}, but paths count from the manifest's own folder. Move the manifest there."
        refuse_first(path, written, slashed.isin(astray), complaint)
    ids = {}
    for name, file in zip(names, files, strict=True):
        tidy, on_disk = posixpath.normpath(name), file.removeprefix(home + os.sep).replace(os.sep, "/")
        ids[name] = on_disk if tidy == on_disk or folded(tidy) == folded(on_disk) else tidy
    return slashed.map(ids), slashed.map(dict(zip(names, files, strict=True)))


def _resolved(folder: Path, names: list[str]) -> tuple[str, list[str]]:
    """The resolved paths of a folder, and of the files that are named from there."""
    places = (Path.home() / name[2:] if name.startswith("~/") else folder / name for name in names)
    home, *files = resolved_paths([folder, *places])
    return home, files
