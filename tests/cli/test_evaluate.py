import shutil
import subprocess
import sys

import pandas as pd
import pytest

from sercomp.cli import main
from sercomp.features.encoder import QUICK_ENCODER


def test_the_english_corpora_transfer_to_emodb_from_the_pack(tmp_path, capsys):
    command = "evaluate --sources ravdess,cremad,tess --targets emodb --methods full,generalization-ga --seeds 1"
    assert main([*command.split(), "--jobs", "1", "--encoder", QUICK_ENCODER, "--out", str(tmp_path)]) == 0
    results = pd.read_csv(tmp_path / "results.csv").set_index("method")
    assert {"target", "access", "seed", "uar", "macro_f1", "intra_uar", "gap", "n_features"} <= set(results)
    assert list(results.index) == ["full", "generalization-ga", "random-subset"]
    assert results.loc["full", "uar"] >= 0.83
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 3 * 339
    page = (tmp_path / "report.html").read_text()
    assert f"{100 * results.loc['full', 'uar']:.1f}" in page
    assert "data:image/png" in page
    assert "http" not in page.split("base64,")[0]
    assert "generalization-ga" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--sources ravdes --targets emodb", "Unknown corpus 'ravdes'. Did you mean 'ravdess'?"),
        ("--sources ravdess --targets emodb --methods ful", "Unknown method 'ful'"),
        ("--sources ravdess,emodb --targets emodb", "emodb is both a source and a target"),
        ("--sources ravdess --targets emodb --methods generalization-ga --seeds 1", "at least two sources"),
        ("--scenario cross-planet", "Unknown scenario"),
        ("--scenario cross-condition", "sercomp download urdu"),
        ("--sources ravdess", "both sources and targets"),
        ("--sources ravdess --targets emodb --seeds 0", "at least 1"),
    ],
)
def test_a_mistake_gets_one_line(options, cause, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("SERCOMP_DATA", str(tmp_path))
    assert main(["evaluate", *options.split(), "--encoder", QUICK_ENCODER, "--out", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_manifest_of_renamed_source_files_is_caught(real_clips, tmp_path, capsys):
    clips = real_clips("emodb").query("emotion in ['angry', 'sad']").groupby("emotion").head(2)
    copies = [shutil.copy(path, tmp_path / f"mine{number}.wav") for number, path in enumerate(clips["path"])]
    for name, paths in (("theirs", clips["path"]), ("mine", copies)):
        clips[["emotion"]].assign(path=paths, speaker=name).to_csv(tmp_path / f"{name}.csv", index=False)
    options = ["--sources", str(tmp_path / "theirs.csv"), "--targets", str(tmp_path / "mine.csv"), "--methods", "full"]
    assert main(["evaluate", *options, "--encoder", "openai/whisper-tiny", "--out", str(tmp_path / "out")]) == 2
    assert "shares 4 recordings with the source theirs" in capsys.readouterr().err


def test_import_and_help_load_nothing_heavy():
    program = "import sys, sercomp, sercomp.cli; sercomp.cli.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "sercomp.cli.evaluate" in loaded
    assert not {"torch", "librosa", "pandas", "sklearn"} & set(loaded)
