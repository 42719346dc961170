"""`predict`'s table and command, with no corpus and no download: the detector takes any loud sound for speech."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sercomp.audio import channels, speech
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.cli import main
from sercomp.errors import SercompError
from sercomp.features.encoder import Encoder, EncoderChoice
from sercomp.features.extract import recipe_of
from sercomp.model import prediction, segments, storage
from sercomp.model.prediction import predict
from sercomp.model.rows import NO_SPEECH

VOICE = harmonic_buzz(1)


class LoudnessDetector:
    def audio_forward(self, waveform, rate):
        return (np.maximum.reduceat(np.abs(waveform), np.arange(0, len(waveform), 512)) > 0.01).astype("f4")


class SpectrumEncoder(Encoder):
    identity = "spectrum"

    def __init__(self, blocks):
        self.blocks = blocks

    def encode(self, speech):
        return {name: np.abs(np.fft.rfft(speech))[:width].astype("f4") for name, width in self.blocks.items()}


@pytest.fixture
def model(model, monkeypatch, tmp_path):
    encoder = SpectrumEncoder(model.blocks)
    model = replace(model, encoder=EncoderChoice("spectrum"), recipe=recipe_of(encoder))
    for module in (speech, channels, segments):
        monkeypatch.setattr(module, "load_detector", LoudnessDetector)
    monkeypatch.setattr(prediction, "open_encoder", lambda choice: encoder)
    monkeypatch.setattr(storage, "load_model", lambda *arguments: model)
    monkeypatch.chdir(tmp_path)
    return model


def test_every_media_file_of_a_folder_gets_a_row(model, write, tmp_path, caplog):
    write("in/a.wav", VOICE)
    (tmp_path / "in" / "b.wav").write_text("not audio")
    (tmp_path / "in" / "notes.txt").write_text("not audio")
    write("in/c.flac", 2.0)
    write("in/d.wav", 20.0)
    write("in/e.wav", VOICE[:3000])
    write("in/f.mp3", VOICE).rename("in/f.message")
    write("in/more/g.WAV", VOICE)
    table = predict("in", model)
    assert [Path(path).stem for path in table["path"]] == list("abcdefg")
    assert list(table["emotion"].notna()) == list(table["confidence"].notna()) == [True, *[False] * 4, True, True]
    assert list(table["note"][2:4]) == [NO_SPEECH] * 2
    assert list(table["end"][2:4]) == [2, 20]
    assert table["channel"].isna().all()
    assert "b.wav: the file is corrupt" in caplog.text
    assert "4 of the 7 rows" in caplog.text


@pytest.mark.parametrize("adapt", [False, True])
def test_silence_alone_is_an_answer(model, write, adapt):
    table = predict(write("quiet.wav", 1.0), model, adapt=adapt)
    assert table["emotion"].isna().all()
    assert list(table["note"]) == [NO_SPEECH]


def test_a_long_call_gets_its_turns_in_order(model, write, capsys):
    left, right, pause = np.outer(VOICE, [1, 0]), np.outer(VOICE, [0, 1]), np.zeros((64_000, 2))
    table = predict(write("call.wav", left, pause, right, pause, left, pause, left), model)
    assert list(table["channel"]) == [1, 2, 1, 1]
    assert list(table["start"]) == pytest.approx([0, 5, 10, 15], abs=0.3)
    assert table["emotion"].notna().all()
    assert main(["predict", "call.wav"]) == 0
    assert [line.split()[-1] for line in capsys.readouterr().out.splitlines()] == ["channel", *"1211"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_text_costs_nothing(model, write):
    write("in/a.wav", VOICE).rename(os.fsdecode(b"in/caf\xe9.wav"))
    table = predict("in", model)
    assert table["path"][0].endswith(r"caf\xe9.wav")
    assert table["emotion"].notna().all()


def test_nothing_to_read_is_refused(model):
    Path("empty").mkdir()
    Path("empty.wav").touch()
    for name, message in {"typo.wav": "no file or folder", "empty": "holds no file", "empty.wav": "is empty"}.items():
        with pytest.raises(SercompError, match=message):
            predict(name, model)


def test_the_command_replaces_only_its_own_unedited_table(model, write):
    before = write("=1+1.wav", VOICE).read_bytes()
    command = ["predict", "=1+1.wav", "--out"]
    assert [main([*command, out]) for out in ("out.csv", "out.csv", "=1+1.wav")] == [0, 0, 2]
    assert list(pd.read_csv("out.csv")["path"]) == ["'=1+1.wav"]
    assert Path("=1+1.wav").read_bytes() == before
    pd.read_csv("out.csv").assign(checked="yes").to_csv("out.csv", index=False)
    assert main([*command, "out.csv"]) == 2
    assert list(pd.read_csv("out.csv")["checked"]) == ["yes"]


def test_the_command_writes_a_workbook_in_which_text_stays_text(model, write):
    write("=1+1.wav", VOICE)
    assert main(["predict", "=1+1.wav", "--out", "out.xlsx"]) == 0
    path, _, end, *_ = openpyxl.load_workbook("out.xlsx").active[2]
    assert (path.value, path.data_type, end.value) == ("=1+1.wav", "s", 1)
