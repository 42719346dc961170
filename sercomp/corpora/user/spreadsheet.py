"""Read named columns of a CSV or xlsx file as text, with the row numbers that a spreadsheet shows."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path

import pandas as pd

from sercomp.errors import SercompError

LARGEST_MEGABYTES = 100
HEADER_WITHIN_ROWS = 50
Rows = Iterator[list[str]]
#: For each column's own name, a pattern of the other headings that mean it.
Headings = Mapping[str, str]


def read_columns(path: Path, required: Headings, optional: Headings | None = None) -> pd.DataFrame:
    """Return the cells under the header row, stripped, without empty rows, and indexed by row number."""
    wanted = {**required, **(optional or {})}
    try:
        _require_size(path, path.stat().st_size)
        readings = _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _splittings(path)
        tables = {name: _under_header(path, rows, required, wanted) for name, rows in readings}
    except OSError as error:
        raise SercompError(f"Cannot read {path}: {error.strerror or error}.") from error
    found = {name: table for name, table in tables.items() if table is not None}
    if not found:
        raise SercompError(
            f"{path.name} has no header row with the columns {', '.join(required)} in its first "
            f"{HEADER_WITHIN_ROWS} rows. Add or rename the ones that it lacks, in a CSV UTF-8 or .xlsx file."
        )
    if len(found) > 1:
        raise SercompError(f"{path.name} has such a table in the sheets {' and '.join(found)}. Keep one sheet a file.")
    return next(iter(found.values()))


def refuse_first(path: Path, cells: pd.Series, wrong: pd.Series, complaint: str) -> None:
    """Raise an error about the first wrong cell. ``{}`` in the complaint stands for its text."""
    if wrong.any():
        row = wrong.idxmax()
        raise SercompError(f"{path.name}, row {row}: {complaint.replace('{}', repr(cells[row][:200]), 1)}")


def _require_size(path: Path, n_bytes: int) -> None:
    if n_bytes > LARGEST_MEGABYTES * 10**6:
        raise SercompError(
            f"{path.name} holds {n_bytes / 1e6:.0f} MB, over the limit of {LARGEST_MEGABYTES}. Split it."
        )


def _splittings(path: Path) -> Iterator[tuple[str, Rows]]:
    """The rows as each delimiter would split them. Only the right one gives a header."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SercompError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from error
    for delimiter in ",;\t|":
        yield delimiter, csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)


def _sheets(path: Path) -> Iterator[tuple[str, Rows]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _require_size(path, sum(member.file_size for member in archive.infolist()))
        # openpyxl warns of styles and extensions, which have no bearing on the cells.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, True, data_only=True)) as book,
        ):
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                sheets[sheet.title] = list(sheet.values)
    except SercompError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise SercompError(f"{path.name} is damaged, has a password or is not a workbook. Save it again.") from error
    for title, rows in sheets.items():
        # As in the CSV file that Excel would save, a note beside the table gets an empty heading.
        used = (place for row in rows[:HEADER_WITHIN_ROWS] for place, cell in enumerate(row, 1) if cell is not None)
        width = max(used, default=0)
        yield title, ([_as_text(cell) for cell in row[:width]] + [""] * (width - len(row)) for row in rows)


def _as_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return f"{cell:.9f}".rstrip("0").rstrip(".")
    return "" if cell is None else str(cell)


def _under_header(path: Path, rows: Rows, required: Headings, wanted: Headings) -> pd.DataFrame | None:
    numbered, number = enumerate(rows, start=1), 0
    columns: dict[str, list[int]] = {}
    try:
        for number, header in islice(numbered, HEADER_WITHIN_ROWS):  # noqa: B007
            if (columns := _columns(header, wanted)).keys() >= required.keys():
                break
        else:
            return None
        for name, places in columns.items():
            if len(places) > 1:
                rivals = " and ".join(repr(header[place]) for place in places)
                raise SercompError(f"{path.name}, row {number}: {rivals} could each be the {name}. Rename one.")
        body, width = {}, len(header)
        for number, cells in numbered:
            if cells != header and "".join(cells).strip():
                if "".join(cells[width:]).strip():
                    raise SercompError(
                        f"{path.name}, row {number}: there are more cells than headings. "
                        "Put quotation marks around a cell that holds the delimiter."
                    )
                cells += [""] * (width - len(cells))
                body[number] = [cells[place].strip() for (place,) in columns.values()]
    except csv.Error as error:
        if not columns.keys() >= required.keys():
            return None
        raise SercompError(f"{path.name}, row {number + 1}: a quotation mark does not end its cell.") from error
    return pd.DataFrame(list(body.values()), list(body), list(columns), dtype=str)


def _columns(header: Sequence[str], wanted: Headings) -> dict[str, list[int]]:
    """The places of each wanted column. Its own name wins over another heading for it."""
    words = [re.sub(r"[\W_]+", " ", heading.lower()).strip() for heading in header]
    places = {
        name: [place for place, word in enumerate(words) if word == name]
        or [place for place, word in enumerate(words) if word and re.fullmatch(others, word)]
        for name, others in wanted.items()
    }
    return {name: found for name, found in places.items() if found}
