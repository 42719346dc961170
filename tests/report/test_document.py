import os
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.results import Evaluation
from sercomp.outputs import require_replaceable
from sercomp.report.document import REPORT_FILES, write_report
from sercomp.report.figures import plot_intervals


def test_names_and_notes_stay_text_in_the_report(toy, tmp_path):
    name = r"=<script>$\x_$"
    target = toy.where(corpus="d")
    target = replace(target, clips=target.clips.assign(corpus=name), notes=("Skipped <script>.wav",))
    evaluation = evaluate(toy.where(corpus="a"), target, {"<script>": "full", "full": "full"}, seeds=1, jobs=1)
    page = write_report(evaluation, tmp_path).read_text()
    assert "<script" not in page
    assert "Skipped &lt;script&gt;.wav" in page
    assert set(pd.read_csv(tmp_path / "predictions.csv")["target"]) == {f"'{name}"}


def test_joined_outside_predictions_get_a_report_that_spares_an_edited_one(toy, tmp_path):
    own = evaluate("a", "c", "full", features=toy, seeds=1, jobs=1)
    outside = Evaluation.from_predictions(own.predictions.assign(method="theirs", target="e"))
    report = write_report(Evaluation.join([own, outside]), tmp_path)
    assert "full, which was not tested on e" in report.read_text()
    (tmp_path / "results.csv").write_text("my notes")
    with pytest.raises(SercompError, match=r"overwrite .*results\.csv"):
        write_report(own, tmp_path)
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 240


def test_a_name_with_a_leading_underscore_is_in_the_legend():
    table = pd.DataFrame({"target": "d", "method": ["_mine", "full"], "uar": 0.5, "low": 0.4, "high": 0.6})
    assert [text.get_text().strip() for text in plot_intervals(table).get_legend().texts] == ["_mine", "full"]


@pytest.fixture
def released(tmp_path):
    """A results folder of version 0.1.0, with the times of a run long ago, which git does not keep."""
    folder = shutil.copytree(Path(__file__).parents[1] / "released" / "results", tmp_path / "run")
    for name, seconds in {"results.csv": 0, "predictions.csv": 0.02, "report.html": 0.6}.items():
        os.utime(folder / name, (1e9 + seconds,) * 2)
    return folder


def test_an_untouched_folder_of_the_first_release_is_written_again(released, toy):
    write_report(evaluate("a", "c", "full", features=toy, seeds=1, jobs=1), released)
    assert pd.read_csv(released / "results.csv")["target"].tolist() == ["c"]


@pytest.mark.parametrize("seconds_later", [1, 3600])
@pytest.mark.parametrize("name", REPORT_FILES)
def test_an_edited_folder_of_the_first_release_is_spared(released, name, seconds_later):
    (released / name).write_bytes((released / name).read_bytes() + b"my notes")
    os.utime(released / name, (1e9 + seconds_later,) * 2)
    with pytest.raises(SercompError, match="would overwrite"):
        require_replaceable(released / name)


def test_a_folder_of_the_first_release_vouches_for_no_other_file_and_for_no_copy_with_new_times(released):
    (released / "files.csv").write_text("mine")
    with pytest.raises(SercompError, match="would overwrite"):
        require_replaceable(released / "files.csv")
    for name in REPORT_FILES:
        os.utime(released / name, (2e9, 2e9))
    with pytest.raises(SercompError, match="would overwrite"):
        require_replaceable(released / "results.csv")
