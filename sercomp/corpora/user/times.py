"""Read a manifest's start and end times: seconds with either decimal mark, or a clock's minutes and seconds."""

from pathlib import Path

import numpy as np
import pandas as pd

from sercomp.corpora.user.spreadsheet import refuse_first

_CLOCK = r"(?:\d+:)?\d+:[0-5]\d(?:[.,]\d+)?"
_POINT = r"(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?"
_COMMA = r"(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d\d?)?"
#: A unit, or a no-break space between thousands.
_ORNAMENT = " ?(?:s|sec)$|[\u00a0\u202f]"


def read_times(path: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """The columns ``start`` and ``end`` in seconds. An empty or absent one is NaN: the file's own edge."""
    written = rows.reindex(columns=["start", "end"], fill_value="")
    cells = {name: column.str.replace(rf"(\d)(?:{_ORNAMENT})", r"\1", regex=True) for name, column in written.items()}
    either = pd.concat(cells.values()).sort_index(kind="stable")
    numbers = either[(either != "") & ~either.str.fullmatch(_CLOCK)]
    has_point, has_comma = numbers.str.fullmatch(_POINT), numbers.str.fullmatch(_COMMA)
    _refuse(path, numbers, ~has_point & ~has_comma, "{} is not a time. Write seconds, as in 83.5, or 1:23.5.")
    is_comma = not has_point.all()
    if is_comma:
        _refuse(path, numbers, ~has_comma, "{} has a decimal point, and other times have a decimal comma. Use one.")
    elif has_comma.all():
        _refuse(
            path, numbers, numbers.str.contains(","), "the comma in {} may mark decimals or thousands. Use a point."
        )
    times = pd.DataFrame(
        {name: [_seconds(cell, is_comma) for cell in cells[name].tolist()] for name in cells}, rows.index
    )
    refuse_first(path, written["end"], times["end"] <= times["start"].fillna(0), "the end {} is not after the start.")
    return times


def _refuse(path: Path, cells: pd.Series, wrong: pd.Series, complaint: str) -> None:
    """Here a row has two cells, so keep its first wrong one."""
    first = cells[wrong.to_numpy()].head(1)
    refuse_first(path, first, first.notna(), complaint)


def _seconds(cell: str, is_comma: bool) -> float:
    if not cell:
        return np.nan
    if ":" not in cell:
        cell = cell.replace("." if is_comma else ",", "")
    parts = reversed(cell.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 6)
