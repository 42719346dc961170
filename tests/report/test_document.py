from dataclasses import replace

import pandas as pd
import pytest

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.results import Evaluation
from sercomp.report.document import write_report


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
