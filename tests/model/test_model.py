from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sercomp.errors import LeakError, SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.features.featureset import concatenate
from sercomp.features.load import load_features
from sercomp.model.storage import load_model, save_model
from sercomp.model.training import train


@pytest.fixture(scope="module")
def real():
    """Sources, their model and a target. The toy's scores form no clusters, so adapting would decline there."""
    sources, target = (
        load_features(names, "openai/whisper-small", benchmark_only=True) for names in (["ravdess", "tess"], "emodb")
    )
    return sources, train(sources), target


@pytest.mark.parametrize("adapt", [False, True])
def test_probabilities_sum_to_one_and_agree_with_the_label(real, adapt):
    _, model, target = real
    answers = model.answer(target, adapt=adapt)
    probabilities = answers[list(model.classes)]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert list(probabilities.idxmax(axis=1)) == list(answers["emotion"])
    assert list(probabilities.max(axis=1)) == list(answers["confidence"])


def test_an_answer_does_not_depend_on_the_other_clips(model, target):
    pd.testing.assert_frame_equal(model.answer(target.take([0])), model.answer(target)[:1])


def test_adapting_is_the_recommended_adapted_method(real):
    sources, model, target = real
    scored = evaluate(sources, target, ["recommended-adapted"], seeds=1, measure_gap=False, jobs=1)
    adapted = list(model.answer(target, adapt=True)["emotion"])
    assert adapted == list(scored.predictions["predicted"]) != list(model.answer(target)["emotion"])


def test_a_saved_model_adapts_as_before(real, tmp_path):
    _, model, target = real
    save_model(model, tmp_path / "model")
    answers = load_model(tmp_path / "model").answer(target, adapt=True)
    assert not answers["note"].any()
    pd.testing.assert_frame_equal(answers, model.answer(target, adapt=True))


@pytest.mark.parametrize("rows", [np.arange(49), np.arange(90) % 3])
def test_adapting_declines_on_too_few_different_clips(model, target, rows, caplog):
    answers = model.answer(target.take(rows), adapt=True)
    assert answers["confidence"].equals(model.answer(target.take(rows))["confidence"])
    assert answers["note"].str.startswith("not adapted").all()
    assert "needs 50 different clips" in caplog.text


def test_abstaining_keeps_the_probabilities_and_says_why(model, target):
    answers = model.answer(target, min_confidence=0.7)
    unsure = answers["confidence"] < 0.7
    assert 0 < unsure.sum() < len(target)
    assert answers["emotion"].isna().equals(unsure)
    assert answers["note"].str.startswith("abstained").equals(unsure)
    assert model.guarantee is None


def test_training_recordings_are_marked(toy, model):
    marked = model.answer(toy)["note"].str.contains("trained on")
    assert list(marked) == list(toy.column("corpus") != "d")


def test_notes_add_up(toy, model):
    notes = model.answer(toy.take(range(10)), min_confidence=1, adapt=True)["note"]
    assert notes.str.fullmatch("abstained: .*; not adapted: .*; the model was trained on this recording").all()


def test_a_guarantee_sets_the_threshold(model, target):
    errors = np.mean(model.answer(target)["emotion"] != target.y)
    careful = model.with_guarantee(target, risk=0.6)
    answers = careful.answer(target)
    answered = answers["emotion"].notna()
    assert 0 < answered.mean() == careful.guarantee.coverage < 1
    assert np.mean(answers["emotion"][answered] != target.y[answered]) < errors
    assert "Nothing is guaranteed for other speech" in str(careful.guarantee)


def test_an_unattainable_risk_answers_nothing(model, target):
    careful = model.with_guarantee(target, risk=0.001)
    assert careful.answer(target)["emotion"].isna().all()
    assert str(careful.guarantee).startswith("No threshold keeps errors under 0.1%")


def test_copies_of_a_recording_are_no_evidence(model, target):
    assert model.with_guarantee(concatenate([target] * 5), 0.3).guarantee == model.with_guarantee(target, 0.3).guarantee


def test_emotions_that_the_model_lacks_count_as_errors(model, target):
    mixed = replace(target, clips=target.clips.assign(emotion=np.where(np.arange(120) % 5, "fearful", target.y)))
    assert model.with_guarantee(target, 0.6).guarantee.coverage > 0
    assert model.with_guarantee(mixed, 0.6).guarantee.min_confidence is None


@pytest.mark.parametrize("shared", [{"fingerprint": "clip0"}, {"person": "toy/s0"}, {"tuned_on": True}])
def test_no_guarantee_comes_from_what_the_model_saw(model, target, shared):
    with pytest.raises(LeakError, match="other speakers"):
        model.with_guarantee(replace(target, clips=target.clips.assign(**shared)), 0.3)


@pytest.mark.parametrize("option", [{"adapt": True}, {"min_confidence": 0.1}])
def test_nothing_may_undo_a_guarantee(model, target, option):
    with pytest.raises(SercompError, match="only one"):
        model.with_guarantee(target, 0.5).answer(target, **option)


def test_percentages_are_refused(model, target):
    with pytest.raises(SercompError, match="between 0 and 1"):
        model.answer(target, min_confidence=70)
    with pytest.raises(SercompError, match="between 0 and 1"):
        model.with_guarantee(target, risk=10)


def test_features_made_another_way_are_refused(model, target):
    with pytest.raises(SercompError, match="differ in their encoder"):
        model.answer(replace(target, recipe={"encoder": "another"}))
    with pytest.raises(SercompError, match="differ in their layers"):
        model.answer(replace(target, blocks={"layer1.mean": target.X}))
