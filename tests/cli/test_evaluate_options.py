import pandas as pd
import pytest

from sercomp.cli import main
from sercomp.cli._options import names
from sercomp.features.encoder import QUICK_ENCODER


def test_emotions_choose_the_classes_in_any_spelling(tmp_path, capsys):
    options = "--sources ravdess --targets emodb --methods full --seeds 1"
    command = ["evaluate", *options.split(), "--encoder", QUICK_ENCODER, "--out", str(tmp_path)]
    assert main([*command, "--emotions", "Anger,fea"]) == 0
    assert set(pd.read_csv(tmp_path / "predictions.csv")["predicted"]) == {"angry", "fearful"}
    assert main([*command, "--emotions", "angry,hapy"]) == 2
    assert "Did you mean 'happy'?" in capsys.readouterr().err


def test_a_manifest_is_never_overwritten_by_the_results(tmp_path, capsys):
    (manifest := tmp_path / "results.csv").write_text("path,speaker,emotion\na.wav,1,sad\n")
    assert main(["evaluate", "--sources", "ravdess", "--targets", str(manifest), "--out", str(tmp_path)]) == 2
    assert "would overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "name"),
    [("evaluate --sources nowhere --targets emodb", "predictions.csv"), ("audit nowhere", "files.csv")],
)
def test_the_output_is_checked_before_anything_is_read(tmp_path, capsys, command, name):
    (mine := tmp_path / name).write_text("mine")
    for out, cause in ((tmp_path, "would overwrite"), (mine, "is a file"), (tmp_path / ("x" * 300), "name too long")):
        assert main([*command.split(), "--out", str(out)]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
        assert "Errno" not in line
    assert mine.read_text() == "mine"


def test_a_file_with_a_comma_in_its_name_is_one_corpus(tmp_path):
    (manifest := tmp_path / "May, 2024.csv").touch()
    assert names(str(manifest)) == [str(manifest)]
    assert names("tess, nemo,") == ["tess", "nemo"]
