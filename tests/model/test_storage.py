import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sercomp.errors import SercompError
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.model.storage import load_model, save_model
from sercomp.model.training import train

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "models" / "mine")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_format_1_folder_opens_and_answers():
    """Never rewrite the fixture. Angry scores the sum of layer 2 minus 1, sad scores layer 1, and T is 1/2."""
    model = load_model(FORMAT_1)
    assert model.encoder == EncoderChoice("openai/whisper-tiny", (2, 1), precision="exact")
    blocks = {"layer1.mean": np.array([[0.0], [3.0], [0.0]]), "layer2.mean": np.array([[1.0, 1], [0, 0], [0, 1]])}
    answers = model.answer(FeatureSet(pd.DataFrame({"fingerprint": ["seen", "b", "c"]}), blocks, model.recipe))
    np.testing.assert_allclose(answers["angry"], 1 / (1 + np.exp([-2, 8, 0])))
    assert list(answers["emotion"].fillna("")) == ["angry", "sad", ""]
    assert "trained on" in answers["note"][0]


@pytest.mark.parametrize("risk", [0.001, 0.5])
def test_a_saved_model_answers_as_before(toy, tmp_path, risk):
    toy = replace(toy, blocks={"layer5.mean": toy.X[:, :5], "layer3.mean": toy.X[:, 5:]})
    model = train(toy.where(corpus=["a", "b"]), out=tmp_path / "plain")
    pd.testing.assert_frame_equal(load_model(tmp_path / "plain").answer(toy, adapt=True), model.answer(toy, adapt=True))
    careful = model.with_guarantee(toy.where(corpus="d"), risk)
    save_model(careful, tmp_path / "careful")
    pd.testing.assert_frame_equal(load_model(tmp_path / "careful").answer(toy), careful.answer(toy))
    json.loads((tmp_path / "careful" / "model.json").read_text(), parse_constant=pytest.fail)


def test_a_local_encoder_travels_with_the_model(model, tmp_path):
    (tuned := tmp_path / "tuned").mkdir()
    for name in ("config.json", "pytorch_model.bin"):
        (tuned / name).write_text(name)
    model = replace(model, encoder=EncoderChoice(str(tuned)))
    with pytest.raises(SercompError, match="no pickle"):
        save_model(model, tmp_path / "model")
    (tuned / "model.safetensors").write_text("weights")
    save_model(model, tmp_path / "model")
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    save_model(load_model(moved), moved, overwrite=True)
    assert load_model(moved).encoder.name == str(moved / "encoder")
    assert sorted(path.name for path in (moved / "encoder").iterdir()) == ["config.json", "model.safetensors"]


def test_a_model_is_replaced_only_on_request(model, folder):
    with pytest.raises(SercompError, match="--overwrite"):
        train("no-such-manifest.csv", out=folder)
    save_model(model, folder, overwrite=True)
    assert load_model(folder).classes == model.classes
    assert list(folder.parent.iterdir()) == [folder]


def test_other_files_are_never_replaced(model, folder):
    (folder / "thesis.txt").write_text("three years")
    before = contents(folder)
    with pytest.raises(SercompError, match="other things"):
        save_model(model, folder, overwrite=True)
    with pytest.raises(SercompError, match="is a file"):
        save_model(model, folder / "thesis.txt", overwrite=True)
    assert contents(folder) == before


@pytest.mark.parametrize(("name", "text"), [("encoder/results.csv", "mine"), ("model.json", '{"modelTopology": {}}')])
def test_a_folder_that_only_looks_like_a_model_is_never_replaced(model, folder, name, text):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    before = contents(folder)
    with pytest.raises(SercompError, match="other things"):
        save_model(model, folder, overwrite=True)
    assert contents(folder) == before


def test_a_failed_write_keeps_the_earlier_model(model, folder, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError("No space left on device")

    before = contents(folder.parent)
    monkeypatch.setattr(np, "savez_compressed", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(model, folder, overwrite=True)
    assert contents(folder.parent) == before


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("model.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "has format 2.*Upgrade"),
        ("model.json", lambda data: data.replace(b'"width": 2', b'"width": 3'), "does not match"),
        ("model.json", lambda data: data[:50], "damaged"),
        ("weights.npz", lambda data: data[:500], "damaged"),
        ("weights.npz", lambda data: b"", "damaged"),
    ],
)
def test_a_folder_that_cannot_be_read_is_named(folder, name, edit, message):
    (folder / name).write_bytes(edit((folder / name).read_bytes()))
    with pytest.raises(SercompError, match=message):
        load_model(folder)


def test_pickled_arrays_are_refused(folder):
    with np.load(FORMAT_1 / "weights.npz") as arrays:
        np.savez(folder / "weights.npz", **{name: values.astype(object) for name, values in arrays.items()})
    with pytest.raises(SercompError, match="allow_pickle=False"):
        load_model(folder)


def test_a_folder_without_a_card_is_no_model(tmp_path):
    with pytest.raises(SercompError, match="is not a model"):
        load_model(tmp_path)
