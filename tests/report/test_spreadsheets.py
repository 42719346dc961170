import csv
import io

import openpyxl
import pandas as pd
import pytest

from sercomp.errors import SercompError
from sercomp.report.spreadsheets import write_table

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", 'a;"=1"', "a\r=1", "a\t=1"]


@pytest.mark.parametrize("kind", ["str", "object", "category"])
@pytest.mark.parametrize(("name", "delimiter"), [*(("t.csv", mark) for mark in ",;\t"), ("t.tsv", "\t")])
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_lines(tmp_path, kind, name, delimiter):
    write_table(pd.DataFrame({"n": 1, "=name": pd.Series(FORMULAS, dtype=kind)}), tmp_path / name)
    lines = csv.reader(io.StringIO((tmp_path / name).read_text()), delimiter=delimiter)
    cells = [cell.strip() for line in lines for cell in line]
    assert len(cells) > len(FORMULAS)
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_numbers_and_ordinary_text_come_back_unchanged(tmp_path):
    table = pd.DataFrame({"speaker": ["03", "a-b", None], "gap": [-0.5, 1, None], "mixed": [-1, "x", None]})
    write_table(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == b"speaker,gap,mixed\n03,-0.5,-1\na-b,1.0,x\n,,\n"


def test_accents_get_the_mark_that_excel_needs(tmp_path):
    write_table(pd.DataFrame({"speaker": ["Zoë"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(tmp_path / "t.csv")["speaker"].tolist() == ["Zoë"]


def test_a_workbook_is_real_and_keeps_text_as_text(tmp_path):
    texts = ["=1+1", "#N/A", "007", "1-2", "Zoë", "bell\a", None]
    table = pd.DataFrame({"=name": texts, "p": [0.25] * 6 + [None], "n": 3})
    for _ in range(2):
        write_table(table, tmp_path / "t.XLSX")
    names, shares, counts = openpyxl.load_workbook(tmp_path / "t.XLSX").active.columns
    assert [cell.value for cell in names] == ["=name", *texts[:5], r"bell\x07", None]
    assert {cell.data_type for cell in names[:-1]} == {"s"}
    assert [cell.value for cell in (*shares[-2:], counts[-1])] == [0.25, None, 3]


@pytest.mark.parametrize("name", ["t.xls", "t.json", "t.wav", "t.csv.gz"])
def test_a_name_that_promises_another_format_is_refused(tmp_path, name):
    with pytest.raises(SercompError, match=r"End the name in \.csv"):
        write_table(pd.DataFrame({"n": [1]}), tmp_path / name)
    assert not list(tmp_path.iterdir())
