"""What users stored with sercomp 0.1.0 opens whole, and gives the answers that it gave then."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import sercomp
from sercomp.errors import LeakError
from sercomp.evaluation.results import Evaluation
from sercomp.features.pack import read_pack
from sercomp.features.registry import open_encoder

STORED = Path(__file__).parent
PLAN = {"steps": 4, "batch_size": 4, "learning_rate": 1e-3, "check_every": 2}


def in_float32(name, layers=None):
    """An encoder that computes as version 0.1.0 did."""
    return sercomp.EncoderChoice(str(name), layers, precision="exact")


def answer(name):
    return pd.read_csv(STORED / "answers" / f"{name}.csv")


def assert_same(table, released, tolerance=1e-6):
    """Later versions may add columns. Notes may be reworded, but must stand on the same rows."""
    table = table[released.columns].reset_index(drop=True)
    for name, column in released.items():
        if name == "note":
            assert (table[name].astype(object).fillna("") != "").tolist() == column.notna().tolist()
        elif pd.api.types.is_float_dtype(column):
            np.testing.assert_allclose(table[name], column, atol=tolerance, rtol=0, err_msg=name)
        else:
            assert table[name].fillna("").tolist() == column.fillna("").tolist(), name


def table_of(features, every=1):
    return features.clips.join(pd.DataFrame(features.X[:, ::every]).add_prefix("x"))


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_gives_its_plain_and_its_adapted_answers(saved_again, features, tmp_path):
    model, target = sercomp.load_model(STORED / "model"), features.where(corpus="d")
    if saved_again:
        sercomp.save_model(model, tmp_path / "again")
        model = sercomp.load_model(tmp_path / "again")
    assert (answer("model")["emotion"] != answer("model-adapted")["emotion"]).sum() > 10
    assert_same(model.answer(target), answer("model"))
    assert_same(model.answer(target, adapt=True), answer("model-adapted"), 1e-4)


def test_a_model_keeps_its_guarantee_and_gives_the_same_one_anew(features):
    careful, target = sercomp.load_model(STORED / "careful-model"), features.where(corpus="d")
    stated = json.loads((STORED / "careful-model" / "model.json").read_text())["guarantee"]
    anew = sercomp.load_model(STORED / "model").with_guarantee(target, 0.3)
    for model in (careful, anew):
        assert {key: getattr(model.guarantee, key) for key in stated} == pytest.approx(stated)
    # The threshold is one clip's own confidence, which another processor may round either way.
    clear = (answer("careful-model")["confidence"] - stated["min_confidence"]).abs() > 1e-6
    assert_same(careful.answer(target)[clear], answer("careful-model")[clear])


def test_a_model_knows_the_clips_that_trained_it(features):
    model, source = sercomp.load_model(STORED / "model"), features.where(corpus="a")
    assert model.answer(source)["note"].str.contains("trained on this recording").all()
    with pytest.raises(LeakError):
        model.with_guarantee(source, 0.3)


def test_a_model_answers_sound_through_the_tuned_encoder_inside_it(voices):
    model = sercomp.load_model(STORED / "tuned-model")
    heard = sercomp.load_features([voices / "away.csv", voices / "home.csv"], model.encoder).take(range(9))
    assert_same(model.answer(heard), answer("tuned-model").drop(columns=["start", "end"]), 1e-3)
    with pytest.raises(LeakError):
        model.with_guarantee(voices / "home.csv", 0.3)


def test_a_hub_encoder_gives_the_features_and_the_recipe_that_models_hold(voices):
    features = sercomp.load_features(voices / "away.csv", in_float32("openai/whisper-tiny", (2,)))
    assert_same(table_of(features, every=24), answer("hub-features"), 1e-4)
    assert json.loads(json.dumps(features.recipe)) == json.loads((STORED / "answers" / "hub-recipe.json").read_text())


def test_a_tuned_encoder_gives_its_features_and_its_record(voices):
    choice = in_float32(STORED / "tuned-encoder")
    assert_same(table_of(sercomp.load_features(voices / "away.csv", choice)), answer("tuned-features"), 1e-4)
    stated = json.loads((STORED / "tuned-encoder" / "config.json").read_text())["sercomp_tuning"]
    record = asdict(open_encoder(choice).tuning)
    assert {key: record[key] for key in stated} == stated


def test_a_tuned_encoder_is_not_tested_on_what_it_heard_under_any_name(voices, tmp_path):
    encoder = str(STORED / "tuned-encoder")
    assert_same(sercomp.load_features(voices / "home.csv", encoder).clips, answer("tuned-marks"))
    home = pd.read_csv(voices / "home.csv")
    renamed = home.assign(speaker="x" + home["speaker"], path=[voices / name for name in home["path"]])
    renamed.to_csv(tmp_path / "renamed.csv", index=False)
    with pytest.raises(LeakError, match="fine-tuned on the target renamed"):
        sercomp.evaluate(voices / "away.csv", tmp_path / "renamed.csv", "full", encoder=encoder, seeds=1, jobs=1)


@pytest.mark.parametrize("run", ["interrupted-run", "tuned-encoder"])
def test_the_same_call_finishes_an_interrupted_run_and_accepts_a_finished_one(run, voices, tmp_path, caplog):
    out = shutil.copytree(STORED / run, tmp_path / run)
    sercomp.finetune([voices / "home.csv"], out, str(STORED / "base-encoder"), sercomp.TrainingPlan(**PLAN))
    assert ("Resuming after step 2" in caplog.text) == (run == "interrupted-run")
    assert_same(pd.read_csv(out / "history.csv"), pd.read_csv(STORED / "tuned-encoder" / "history.csv"), 1e-3)
    weights = load_file(out / "model.safetensors")
    for name, released in load_file(STORED / "tuned-encoder" / "model.safetensors").items():
        np.testing.assert_allclose(weights[name], released, atol=1e-4, err_msg=name)


def test_a_results_folder_reads_and_evaluate_writes_the_same_tables(features, tmp_path):
    released = {name: pd.read_csv(STORED / "results" / f"{name}.csv") for name in ("results", "predictions")}
    assert_same(Evaluation(**released, notes=(), settings={}).summary(), answer("summary"))
    methods = ["full", "generalization-ga", "recommended-adapted"]
    sercomp.write_report(sercomp.evaluate(list("abc"), "d", methods, features=features, seeds=2, jobs=1), tmp_path)
    for name, table in released.items():
        order = [column for column in ("method", "seed", "id") if column in table]
        assert_same(pd.read_csv(tmp_path / f"{name}.csv").sort_values(order), table.sort_values(order))


def test_a_pack_of_format_1_reads():
    released = pd.read_csv(STORED / "answers" / "pack.csv", dtype={"speaker": str})
    assert_same(table_of(read_pack("emodb", folder=STORED / "pack"), every=96), released)
