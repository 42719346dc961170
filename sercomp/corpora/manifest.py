"""A user's own corpus, listed in a CSV file with the columns ``path``, ``speaker`` and ``emotion``."""

import csv
import io
from pathlib import Path

import pandas as pd

from sercomp.corpora.table import EMOTIONS, clip_table, standard_emotion
from sercomp.errors import SercompError

_REQUIRED = ("path", "speaker", "emotion")
_OPTIONAL = ("gender", "sentence", "language", "elicitation")


def read_manifest(path: str | Path) -> pd.DataFrame:
    """Return the corpus table of a manifest, named after the file. Audio paths are relative to the file."""
    path = Path(path).expanduser().absolute()
    rows = _rows_by_line(path)
    if rows.empty:
        raise SercompError(f"{path.name} lists no clips.")
    for column in _REQUIRED:
        if len(blank := rows.index[rows[column] == ""]):
            raise SercompError(f"{path.name}, row {blank[0]}: the {column} is missing.")
    emotions = rows["emotion"].map(standard_emotion)
    if len(unknown := rows.index[emotions.isna()]):
        raise SercompError(
            f"{path.name}, row {unknown[0]}: unknown emotion {rows.loc[unknown[0], 'emotion']!r}. "
            f"Use one of: {', '.join(EMOTIONS)}."
        )
    ids = rows["path"].str.replace("\\", "/")
    if len(repeated := rows.index[ids.duplicated()]):
        raise SercompError(f"{path.name}, row {repeated[0]}: {ids[repeated[0]]} is listed twice.")
    clips = rows.replace("", None).assign(id=ids, path=[path.parent / name for name in ids], emotion=emotions)
    # All manifests share one prefix, so that a speaker who is named in two of them is one person.
    return clip_table(clips, path.stem, people="manifest")


def _rows_by_line(path: Path) -> pd.DataFrame:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SercompError(f"Cannot read the manifest {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SercompError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    for delimiter in ",;\t":
        lines = [[cell.strip() for cell in line] for line in csv.reader(io.StringIO(text), delimiter=delimiter)]
        for number, line in enumerate(lines, start=1):
            header = [cell.lower() for cell in line]
            if set(_REQUIRED) <= set(header):
                body = {row: cells for row, cells in enumerate(lines[number:], start=number + 1) if any(cells)}
                table = pd.DataFrame.from_dict(body, orient="index").reindex(columns=range(len(header)))
                columns = {header.index(name): name for name in (*_REQUIRED, *_OPTIONAL) if name in header}
                return table[list(columns)].rename(columns=columns).fillna("")
    raise SercompError(f"{path.name} has no header row with the columns {', '.join(_REQUIRED)}.")
