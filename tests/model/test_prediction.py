"""`train` and `predict` from end to end, in Python and as commands, on real speech and Whisper-tiny."""

import json
import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from sercomp.cli import main
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.errors import SercompError
from sercomp.features.load import load_features
from sercomp.model.prediction import NO_SPEECH, predict
from sercomp.model.storage import load_model


@pytest.fixture(scope="module")
def home(real_clips, tmp_path_factory):
    """A folder with a model, the manifest that it was trained on, and one of other speakers."""
    home, clips = tmp_path_factory.mktemp("home"), real_clips("emodb")
    clips = clips[clips["emotion"].isin(FOUR_EMOTIONS)].groupby(["speaker", "emotion"]).head(2)
    for name, speakers in {"source": ["03", "08", "09"], "mine": ["10", "11"]}.items():
        clips.loc[clips["speaker"].isin(speakers), ["path", "speaker", "emotion"]].to_csv(home / f"{name}.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SERCOMP_CACHE", str(home / "cache"))
        sources = ["--sources", str(home / "source.csv"), "--encoder", "openai/whisper-tiny", "--layers", "1"]
        assert main(["train", *sources, "--out", str(home / "model")]) == 0
    return home


def test_files_get_the_answers_of_their_corpus_features(home):
    model = load_model(home / "model")
    table = predict(list(pd.read_csv(home / "mine.csv")["path"]), model)
    expected = model.answer(load_features(home / "mine.csv", model.encoder))
    assert list(table.columns) == ["path", "start", "end", "emotion", "confidence", *FOUR_EMOTIONS, "note"]
    pd.testing.assert_frame_equal(table[list(expected)], expected)


def test_a_training_recording_is_known_under_another_name(home, tmp_path):
    copy = shutil.copy(pd.read_csv(home / "source.csv")["path"][0], tmp_path / "new.bin")
    assert "trained on this recording" in predict(copy, home / "model")["note"][0]


def test_every_file_of_a_folder_gets_a_row(home, voices, write, tmp_path, caplog):
    write("in/a.wav", voices[0])
    (tmp_path / "in" / "b.wav").write_text("not audio")
    (tmp_path / "in" / "notes.txt").write_text("not audio")
    write("in/c.flac", 2.0)
    write("in/d.wav", 20.0)
    write("in/e.wav", voices[0][4000:7500])
    write("in/more/f.WAV", voices[1])
    table = predict(tmp_path / "in", home / "model")
    assert list(table["emotion"].notna()) == list(table["confidence"].notna()) == [True, *[False] * 4, True]
    assert list(table["note"][2:4]) == [NO_SPEECH] * 2
    assert "b.wav: the file is corrupt" in caplog.text
    assert "4 of the 6 rows" in caplog.text


@pytest.mark.parametrize("adapt", [False, True])
def test_silence_alone_is_an_answer(home, write, adapt):
    table = predict(write("quiet.wav", 1.0), home / "model", adapt=adapt)
    assert table["emotion"].isna().all()
    assert list(table["note"]) == [NO_SPEECH]


def test_segments_get_the_answers_of_their_clips(home, voices, write):
    alone = predict([write(f"{n}.wav", voice) for n, voice in enumerate(voices[:3])], home / "model")
    table = predict(write("long.flac", 1, voices[0], 12, voices[1] / 10, 3, voices[2]), home / "model")
    assert list(table["emotion"]) == list(alone["emotion"])
    assert table["start"][1] == pytest.approx(13 + alone["end"][0], abs=0.35)
    np.testing.assert_allclose(table[list(FOUR_EMOTIONS)], alone[list(FOUR_EMOTIONS)], atol=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_text_costs_nothing(home, voices, write, tmp_path):
    write("in/a.wav", voices[0]).rename(tmp_path / "in" / os.fsdecode(b"caf\xe9.wav"))
    table = predict(tmp_path / "in", home / "model")
    assert table["path"][0].endswith(r"caf\xe9.wav")
    assert table["emotion"].notna().all()


def test_nothing_to_read_is_refused(home, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty.wav").touch()
    for name, message in {"typo.wav": "no file or folder", "empty": "holds no file", "empty.wav": "is empty"}.items():
        with pytest.raises(SercompError, match=message):
            predict(tmp_path / name, home / "model")


def test_changed_encoder_weights_are_refused(home, voices, write, tmp_path):
    card_path = shutil.copytree(home / "model", tmp_path / "model") / "model.json"
    card = json.loads(card_path.read_text())
    card["features"]["recipe"]["encoder"]["weights"] = "as they were last year"
    card_path.write_text(json.dumps(card))
    with pytest.raises(SercompError, match="differ in their encoder"):
        predict(write("a.wav", voices[0]), card_path.parent)


def test_the_command_writes_a_safe_table_and_replaces_only_its_own(home, voices, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = write("=1+1.wav", voices[0]).read_bytes()
    command = ["predict", "--model", str(home / "model"), "=1+1.wav", "--out"]
    assert [main([*command, out]) for out in ("out.csv", "out.csv", "=1+1.wav")] == [0, 0, 2]
    assert list(pd.read_csv("out.csv")["path"]) == ["'=1+1.wav"]
    assert (tmp_path / "=1+1.wav").read_bytes() == before


def test_only_labelled_clips_give_a_guarantee(home, voices, write, capsys):
    command = ["predict", "--model", str(home / "model"), str(write("a.wav", voices[0]))]
    assert main([*command, "--min-confidence", "1"]) == 0
    printed = capsys.readouterr()
    assert "abstained" in printed.out
    assert "certainty" not in printed.out + printed.err
    assert main([*command, "--risk", "0.9"]) == 2
    assert main([*command, "--risk", "0.9", "--calibrate-on", str(home / "source.csv")]) == 2
    assert main([*command, "--risk", "0.9", "--calibrate-on", str(home / "mine.csv")]) == 0
    assert "With 95% certainty, under 90%" in capsys.readouterr().err


@pytest.mark.skipif(os.environ.get("SERCOMP_LARGE_MODELS") != "1", reason="needs Whisper-small")
def test_the_default_model_answers(voices, write):
    assert predict(write("a.wav", voices[0]))["emotion"][0] in FOUR_EMOTIONS
