"""Read a CSV or xlsx file as text, with the row numbers that a spreadsheet shows."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import pandas as pd

from sercomp.corpora.files import AUDIO_SUFFIXES
from sercomp.errors import SercompError

LARGEST_MEGABYTES = 100
MOST_CELLS = 10**8
HEADER_WITHIN_ROWS = 50
ERROR_CELL = r"(?i)#?N/A|#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)"
_DELIMITERS = ",;\t|"
_AUDIO_NAME = re.compile(rf"(?im)\S(?:{'|'.join(map(re.escape, AUDIO_SUFFIXES))})[ \"]*(?:[{_DELIMITERS}]|$)")
Rows = Iterable[list[str]]
#: For each column's own name, a pattern of the other headings that mean it.
Headings = Mapping[str, str]


def read_columns(path: Path, required: Headings, optional: Headings | None = None) -> pd.DataFrame:
    """Return the cells under the header row, stripped, without empty rows, and indexed by row number.

    The required and optional columns get their own names, and the others keep their headings.
    """
    wanted = {**required, **(optional or {})}
    try:
        _require_size(path, path.stat().st_size)
        readings = _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _splittings(path)
    except OSError as error:
        raise SercompError(f"Cannot read {path}: {error.strerror or error}.") from error
    tables = {name: _under_header(path, rows, required, wanted) for name, rows in readings.items()}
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
    for row, cell in cells[wrong.to_numpy()].head(1).items():
        raise _at_row(path, row, complaint.replace("{}", repr(cell[:200]), 1))


def require_filled(path: Path, cells: pd.Series) -> None:
    refuse_first(path, cells, cells == "", f"the {cells.name} is missing.")
    refuse_first(path, cells, cells.str.fullmatch(ERROR_CELL), f"the {cells.name} is missing; it reads {{}}.")
    refuse_first(path, cells, cells.str.contains(r"[\x00\n]"), f"the {cells.name} {{}} is not one line of text.")


def _at_row(path: Path, row: int | str, complaint: str) -> SercompError:
    """A row is known by its number, or in a corpus that is a folder by its clip."""
    return SercompError(f"{path.name}, {row if isinstance(row, str) else f'row {row}'}: {complaint}")


def _require_size(path: Path, n_bytes: int) -> None:
    if (megabytes := n_bytes / 1e6) > LARGEST_MEGABYTES:
        raise SercompError(f"{path.name} holds {megabytes:.0f} MB, over the limit of {LARGEST_MEGABYTES}. Split it.")


def _splittings(path: Path) -> dict[str, Rows]:
    """The rows as each delimiter would split them. Only the right one gives a header."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SercompError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from error
    return {
        delimiter: csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        for delimiter in _DELIMITERS
    }


def _sheets(path: Path) -> dict[str, Rows]:
    try:
        with zipfile.ZipFile(path) as archive:
            _require_size(path, sum(member.file_size for member in archive.infolist()))
        # openpyxl warns of styles and extensions, which have no bearing on the cells.
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, engine="openpyxl") as book:
            if any((sheet.max_row or 0) * (sheet.max_column or 0) > MOST_CELLS for sheet in book.book.worksheets):
                raise SercompError(f"{path.name} spans over {MOST_CELLS:,} cells. Delete its unused rows and columns.")
            sheets = pd.read_excel(book, sheet_name=None, header=None, dtype=str, na_filter=False)
    except SercompError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise SercompError(f"{path.name} is damaged, has a password or is not a workbook. Save it again.") from error
    # Only a cell that holds an error is missing.
    return {title: sheet.fillna("#N/A").to_numpy().tolist() for title, sheet in sheets.items()}


def _under_header(path: Path, rows: Rows, required: Headings, wanted: Headings) -> pd.DataFrame | None:
    numbered = _numbered(rows)
    above: list[list[str]] = []
    for number, header in islice(numbered, HEADER_WITHIN_ROWS):  # noqa: B007
        if header is not None and (columns := _columns(header, wanted)).keys() >= required.keys():
            break
        above.append(header or [])
    else:
        return None
    for name, places in columns.items():
        if len(places) > 1:
            rivals = " and ".join(repr(header[place]) for place in places)
            raise _at_row(path, number, f"{rivals} could each be the {name}. Rename one.")
    if any(sum(map(bool, cells)) >= len(required) and any(map(_AUDIO_NAME.search, cells)) for cells in above):
        raise _at_row(path, number, "there are clips above this header. Move it to the top.")

    body, width = {}, len(header)
    for number, cells in numbered:
        if cells is None or _swallowed_rows(cells, len(required)):
            raise _at_row(path, number, "a quotation mark does not end its cell. Remove it, or close it on that line.")
        if "".join(cells[width:]).strip():
            raise _at_row(path, number, "there are more cells than headings. Quote a cell that holds the delimiter.")
        if cells != header and "".join(cells).strip():
            body[number] = [cell.strip() for cell in cells[:width]] + [""] * (width - len(cells))
    # Spaces keep a repeated heading apart.
    names = {place: name + " " * header[:place].count(name) for place, name in enumerate(header) if name.strip()}
    names |= {place: name for name, (place,) in columns.items()}
    return pd.DataFrame(list(body.values()), list(body), range(width), dtype=str)[list(names)].rename(columns=names)


def _numbered(rows: Rows) -> Iterator[tuple[int, list[str] | None]]:
    """Each row with its number. A row whose quotation marks do not pair up is None, and the last."""
    number = 0
    try:
        for number, cells in enumerate(rows, start=1):
            yield number, cells
    except csv.Error:
        yield number + 1, None


def _swallowed_rows(cells: list[str], n_required: int) -> bool:
    """Whether a cell of several lines is the rows between two stray quotation marks, with their audio files' names."""
    suspects = [cell for cell in cells if "\n" in cell and max(map(cell.count, _DELIMITERS)) >= n_required - 1]
    # Where paths have no suffix, nothing tells such a cell from a transcript.
    return bool(suspects) and (any(map(_AUDIO_NAME.search, suspects)) or not any(map(_AUDIO_NAME.search, cells)))


def _columns(header: list[str], wanted: Headings) -> dict[str, list[int]]:
    """The places of each wanted column. Its own name wins over another heading for it."""
    words = [re.sub(r"[\W_]+", " ", heading.lower()).strip() for heading in header]
    places = {
        name: [place for place, word in enumerate(words) if word == name.replace("_", " ")]
        or [place for place, word in enumerate(words) if word and re.fullmatch(others, word)]
        for name, others in wanted.items()
    }
    return {name: found for name, found in places.items() if found}
