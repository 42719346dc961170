import csv
import io
from dataclasses import replace

import pandas as pd
import pytest

from sercomp.evaluation.protocol import evaluate
from sercomp.report.document import write_report
from sercomp.report.tables import write_csv

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", 'a;"=1"', "a\r=1", "a\t=1"]


@pytest.mark.parametrize("kind", ["str", "object", "category"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_lines(tmp_path, kind, delimiter):
    write_csv(pd.DataFrame({"n": 1, "=name": pd.Series(FORMULAS, dtype=kind)}), tmp_path / "t.csv")
    lines = csv.reader(io.StringIO((tmp_path / "t.csv").read_text()), delimiter=delimiter)
    cells = [cell.strip() for line in lines for cell in line]
    assert len(cells) > len(FORMULAS)
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_numbers_and_ordinary_text_come_back_unchanged(tmp_path):
    table = pd.DataFrame({"speaker": ["03", "a-b", None], "gap": [-0.5, 1, None], "mixed": [-1, "x", None]})
    write_csv(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == b"speaker,gap,mixed\n03,-0.5,-1\na-b,1.0,x\n,,\n"


def test_accents_get_the_mark_that_excel_needs(tmp_path):
    write_csv(pd.DataFrame({"speaker": ["Zoë"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(tmp_path / "t.csv")["speaker"].tolist() == ["Zoë"]


def test_names_and_notes_stay_text_in_the_report(toy, tmp_path):
    name = r"=<script>$\x_$"
    target = toy.where(corpus="d")
    target = replace(target, clips=target.clips.assign(corpus=name), notes=("Skipped <script>.wav",))
    evaluation = evaluate(toy.where(corpus="a"), target, {"<script>": "full", "full": "full"}, seeds=1, jobs=1)
    page = write_report(evaluation, tmp_path).read_text()
    assert "<script" not in page
    assert "Skipped &lt;script&gt;.wav" in page
    assert set(pd.read_csv(tmp_path / "predictions.csv")["target"]) == {f"'{name}"}
