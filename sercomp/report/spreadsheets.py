"""Tables as files in which a user's text stays text when a spreadsheet opens them."""

import io
import re
from pathlib import Path

import pandas as pd

from sercomp.errors import SercompError
from sercomp.outputs import require_replaceable, write_outputs

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
#: Also after a semicolon, tab or line end, where a spreadsheet with another delimiter would begin a cell.
_FORMULA_START = r'(^|[;\t\n{}])(?=[\s"]*[=+\-@])'
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SHEET_ROWS = 2**20


def require_table_file(path: Path) -> None:
    """Refuse, before any work is done, a file that `write_table` would not write."""
    require_replaceable(path)
    if path.suffix.lower() not in (*_DELIMITERS, ".xlsx"):
        raise SercompError(f"A table cannot be written as {path.suffix}. End the name in .csv, .tsv or .xlsx.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table in the format that the file's name ends in, unless that would destroy a file of the user's."""
    require_table_file(path)
    suffix = path.suffix.lower()
    write_outputs({path: _as_workbook(table) if suffix == ".xlsx" else as_csv(table, _DELIMITERS[suffix])})


def as_csv(table: pd.DataFrame, delimiter: str = ",") -> bytes:
    """The bytes of a CSV file. Text that a spreadsheet would run gets a leading apostrophe."""
    # A comma is quoted only where it is the delimiter.
    formula_start = re.compile(_FORMULA_START.format("," if delimiter != "," else ""))

    def inert(value: object) -> object:
        return formula_start.sub(r"\1'", value.replace("\r", "\n")) if isinstance(value, str) else value

    guarded = table.copy()
    for name, column in table.select_dtypes(["object", "string", "category"]).items():
        guarded[name] = column.astype(object).map({value: inert(value) for value in column.dropna().unique()})
    text = guarded.rename(columns=inert).to_csv(index=False, sep=delimiter, lineterminator="\n")
    # Excel needs the byte-order mark to read accents, and other programs do best without it.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")


def _as_workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(table) >= _SHEET_ROWS:
        raise SercompError(f"A sheet cannot hold {len(table):,} rows. End the name in .csv.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell_of(value: object) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], value))
        # openpyxl would take =1+1 for a formula. The text format keeps it text when the cell is edited.
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in (table.columns, *table.itertuples(index=False)):
        sheet.append([cell_of(value) for value in row])
    workbook.save(file := io.BytesIO())
    return file.getvalue()
