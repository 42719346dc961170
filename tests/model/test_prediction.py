"""`train` and `predict` from end to end, in Python and as commands, on real speech and Whisper-tiny."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest

from sercomp.cli import main
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.errors import SercompError
from sercomp.features.load import load_features
from sercomp.model.prediction import predict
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
    assert list(table.columns) == ["path", "start", "end", "emotion", "confidence", *FOUR_EMOTIONS, "note", "channel"]
    pd.testing.assert_frame_equal(table[list(expected)], expected)


def test_a_training_recording_is_known_under_another_name(home, tmp_path):
    copy = shutil.copy(pd.read_csv(home / "source.csv")["path"][0], tmp_path / "new.bin")
    assert "trained on this recording" in predict(copy, home / "model")["note"][0]


def test_segments_get_the_answers_of_their_clips(home, voices, write):
    alone = predict([write(f"{n}.wav", voice) for n, voice in enumerate(voices[:3])], home / "model")
    table = predict(write("long.flac", 1, voices[0], 12, voices[1] / 10, 3, voices[2]), home / "model")
    assert list(table["emotion"]) == list(alone["emotion"])
    assert table["start"][1] == pytest.approx(13 + alone["end"][0], abs=0.35)
    np.testing.assert_allclose(table[list(FOUR_EMOTIONS)], alone[list(FOUR_EMOTIONS)], atol=0.1)


def test_each_side_of_a_call_gets_the_answer_of_its_clip(home, voices, write):
    first, second = np.pad(voices[0], (0, len(voices[1]))), np.pad(voices[1], (len(voices[0]), 0))
    alone = predict([write("first.wav", first), write("second.wav", second)], home / "model")
    table = predict(write("call.wav", np.column_stack([first, second])), home / "model")
    assert list(table["channel"]) == [1, 2]
    np.testing.assert_allclose(table[list(FOUR_EMOTIONS)], alone[list(FOUR_EMOTIONS)], atol=0.05)


def test_changed_encoder_weights_are_refused(home, voices, write, tmp_path):
    card_path = shutil.copytree(home / "model", tmp_path / "model") / "model.json"
    card = json.loads(card_path.read_text())
    card["features"]["recipe"]["encoder"]["weights"] = "as they were last year"
    card_path.write_text(json.dumps(card))
    with pytest.raises(SercompError, match="differ in their encoder"):
        predict(write("a.wav", voices[0]), card_path.parent)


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


@pytest.mark.skipif(os.environ.get("SERCOMP_LARGE_MODELS") != "1", reason="needs the default encoder")
def test_the_default_model_answers(voices, write):
    assert predict(write("a.wav", voices[0]))["emotion"][0] in FOUR_EMOTIONS
