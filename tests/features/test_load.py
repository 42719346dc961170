from dataclasses import replace

import pytest

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.features.encoder import QUICK_ENCODER, EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features, read_clips


def test_emotions_are_read_in_any_spelling_and_own_labels_pass(toy):
    assert set(load_features("emodb", emotions=["anger", "Happy", "sad"]).y) == {"angry", "happy", "sad"}
    assert set(load_features("emodb", emotions="angry").y) == {"angry"}
    with pytest.raises(SercompError, match="Did you mean 'happy'"):
        load_features("emodb", emotions=["angry", "hapy"])
    own = replace(toy, clips=toy.clips.replace({"emotion": {"angry": "Anger", "sad": "low"}}))
    assert set(load_features(own, emotions=["Anger", "low", "joy"]).y) == {"Anger", "low", "happy"}


def test_emotions_that_the_pack_leaves_out_are_noted():
    (note,) = load_features(["tess", "emodb"], emotions=["angry", "fearful"]).notes
    assert "write tess=FOLDER" in note
    assert "write nemo=FOLDER" in load_features("nemo", emotions=None).notes[0]
    assert load_features("tess", emotions=["angry", "sad"]).notes == ()


def test_benchmark_clips_go_by_where_they_come_from_and_not_by_name(tmp_path):
    (tmp_path / "a.wav").touch()
    (tmp_path / "tess.csv").write_text("path,speaker,emotion\na.wav,OAF,sad\n")
    assert len(read_clips(tmp_path / "tess.csv", None, benchmark_only=True)) == 1
    cremad = load_features("cremad")
    partial = replace(cremad, clips=cremad.clips.assign(corpus="cremad-partial"))
    assert len(load_features(partial, benchmark_only=True)) == 1300
    with pytest.raises(SercompError, match="is a benchmark clip"):
        evaluate("emodb", partial.where(benchmark=False), "full", benchmark_only=True)


def test_features_know_their_encoder_and_a_users_own_have_none():
    emodb = load_features("emodb", QUICK_ENCODER)
    assert emodb.where(gender="male").encoder == EncoderChoice(QUICK_ENCODER)
    assert FeatureSet(emodb.clips, emodb.blocks, emodb.recipe).encoder is None
    assert replace(emodb, blocks=emodb.blocks | {"mine": emodb.X[:, :3]}).encoder is None
    assert replace(emodb, blocks={"layer6.mean": emodb.X[:, :3]}).encoder is None


def test_an_evaluation_records_the_encoder_of_the_features_that_it_was_given(toy):
    options = {"methods": "full", "seeds": 1, "jobs": 1, "measure_gap": False}
    assert evaluate(load_features("emodb", QUICK_ENCODER), "ravdess", **options).settings["encoder"] == QUICK_ENCODER
    assert evaluate(toy.where(corpus="a"), toy.where(corpus="b"), **options).settings["encoder"] == "given features"
