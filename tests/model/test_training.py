import os
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.features.encoder import EncoderChoice
from sercomp.features.load import degraded_copies, load_features
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.model.storage import load_model
from sercomp.model.training import UNSEEN_CORPORA, UNSEEN_SPEAKERS, Calibrator, train


@pytest.mark.parametrize("method", ["recommended", "random-subset", "generalization-ga"])
def test_a_model_answers_as_the_method_does_in_evaluate(toy, target, method):
    sources = toy.where(corpus=["a", "b", "c"])
    scored = evaluate(sources, target, [method], seeds=1, measure_gap=False, jobs=1).predictions
    answers = train(sources, method).answer(target)
    assert list(answers["emotion"]) == list(scored.loc[scored["method"] == method, "predicted"])


def test_calibration_leaves_out_each_corpus_in_turn(toy):
    trained_on = []

    class Spy(LeastSquaresSVM):
        def fit(self, X, y, corpus=None):
            trained_on.append("".join(np.unique(corpus)))
            return super().fit(X, y, corpus)

    assert train(toy, Spy()).about["calibration"]["on"] == UNSEEN_CORPORA
    assert trained_on == ["abcd", "bcd", "acd", "abd", "abc"]


def test_left_out_corpora_give_more_modest_probabilities_than_held_out_speakers(toy):
    sources, trainer = toy.where(corpus=["a", "b"]), Calibrator("full", LeastSquaresSVM())
    head = trainer.fit(sources)
    away, home = (trainer.calibrate(head, sources, unseen)[0] for unseen in (UNSEEN_CORPORA, UNSEEN_SPEAKERS))
    assert away.temperature > 1.2 * home.temperature


def test_probabilities_do_not_depend_on_the_scale_of_each_refits_scores(toy):
    class Rescaled(LeastSquaresSVM):
        def fit(self, X, y, corpus=None):
            super().fit(X, y, corpus)
            self.coef_, self.intercept_ = self.coef_ * len(X), self.intercept_ * len(X)
            return self

    first, second = (train(toy, svm).answer(toy)["confidence"] for svm in (LeastSquaresSVM(), Rescaled()))
    np.testing.assert_allclose(first, second, atol=1e-5)


@pytest.mark.parametrize(("corpora", "method"), [(["a"], "full"), (["a", "b"], "generalization-pso")])
def test_speakers_calibrate_when_no_corpus_can_be_spared(toy, corpora, method):
    assert train(toy.where(corpus=corpora), method).about["calibration"]["on"] == UNSEEN_SPEAKERS


def test_an_emotion_that_only_one_source_has_is_learnt(toy):
    model = train(toy.take((toy.y != "sad") | (toy.column("corpus") == "a")))
    assert model.classes == ("angry", "happy", "neutral", "sad")
    assert model.about["calibration"]["on"] == UNSEEN_CORPORA


def test_an_emotion_that_no_source_has_is_noted(toy):
    model = train(toy.take(toy.y != "sad"))
    assert model.classes == ("angry", "happy", "neutral")
    assert "no sad clips" in model.about["notes"][-1]


def test_speakers_that_tuned_the_encoder_do_not_calibrate(toy):
    tuned = replace(toy, clips=toy.clips.assign(tuned_on=toy.clips["corpus"] != "d"))
    about, unseen = train(tuned).about, toy.where(corpus="d")
    answers = train(toy.where(corpus=["a", "b", "c"])).answer(unseen)
    assert about["calibration"]["uar"] == pytest.approx(np.mean(answers["emotion"] == unseen.y))
    assert "fine-tuned" in about["notes"][-1]


def test_emotions_may_be_spelt_as_in_a_manifest(toy):
    assert train(toy, emotions=["Sadness", "ang"]).classes == ("angry", "sad")
    with pytest.raises(SercompError, match="Did you mean 'happy'"):
        train(toy, emotions=["angry", "hapy"])


def test_one_speaker_cannot_be_calibrated(toy):
    with pytest.raises(SercompError, match="two speakers"):
        train(toy.where(speaker="s0"))


@pytest.mark.parametrize(
    ("method", "message"),
    [("coral", "coral needs unlabelled"), (RandomForestClassifier(), "RandomForestClassifier has no class scores")],
)
def test_other_methods_are_refused_by_name_before_any_source_is_read(method, message):
    with pytest.raises(SercompError, match=message):
        train("no-such-manifest.csv", method)


def test_a_kernel_is_refused_and_nothing_is_written(toy, tmp_path):
    with pytest.raises(SercompError, match="SVC has no class scores that are linear"):
        train(toy, SVC(), out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_layers_come_from_the_blocks(toy):
    blocks = {"layer5.mean": toy.X[:, :8], "layer3.mean": toy.X[:, 8:]}
    assert train(replace(toy, blocks=blocks), encoder="openai/whisper-tiny").encoder.layers == (5, 3)


def test_a_model_names_the_encoder_that_made_its_features():
    model = train(load_features("emodb", encoder="openai/whisper-small").where(speaker=["03", "08"]))
    assert model.encoder == EncoderChoice("openai/whisper-small", (6,))


def test_a_model_of_two_encoders_keeps_the_layers_of_each(tmp_path):
    both = load_features("emodb", "openai/whisper-small+openai/whisper-large-v3-turbo").where(speaker=["03", "08"])
    train(both, out=tmp_path / "model")
    assert load_model(tmp_path / "model").encoder.name == "openai/whisper-small:6+openai/whisper-large-v3-turbo:17-20"


def test_degraded_copies_help_on_the_degraded_clips_of_another_corpus():
    sources, (target,) = load_features(["emodb", "korean"]), degraded_copies(load_features("ravdess"))
    robust, plain = (train(sources, degrade=degrade) for degrade in (True, False))
    assert (robust.about["degraded_copies"], plain.about["degraded_copies"]) == (612, 0)
    assert set(robust.about["calibration"]["uar_by_corpus"]) == {
        "emodb",
        "korean",
        "emodb, degraded",
        "korean, degraded",
    }
    assert np.mean(robust.answer(target)["emotion"] == target.y) > np.mean(plain.answer(target)["emotion"] == target.y)


def test_a_model_of_your_own_features_names_no_encoder_and_reads_no_audio(toy, tmp_path):
    train(toy, out=tmp_path / "model")
    assert "whisper" not in (tmp_path / "model" / "model.json").read_text()
    with pytest.raises(SercompError, match="your own features"):
        load_model(tmp_path / "model").with_guarantee("mine.csv", 0.2)


def test_the_recommended_method_is_fitted_once_on_all_the_clips(toy, monkeypatch):
    sizes, fit = [], LeastSquaresSVM.fit

    def counting_fit(self, X, y, corpus=None, speaker=None):
        sizes.append(len(X))
        return fit(self, X, y, corpus, speaker)

    monkeypatch.setattr(LeastSquaresSVM, "fit", counting_fit)
    train(toy)
    assert sizes.count(len(toy)) == 1


def test_your_corpus_does_not_get_the_licence_of_its_namesake(toy):
    clips = toy.clips.assign(corpus="tess", person="manifest/" + toy.clips["speaker"])
    assert "licence" not in train(replace(toy, clips=clips)).about["sources"][0]


@pytest.mark.skipif(not os.environ.get("SERCOMP_LARGE_MODELS"), reason="takes a minute; needs SERCOMP_LARGE_MODELS=1")
def test_the_shipped_model_is_a_refit_of_the_pack():
    """When this fails, run ``sercomp train --out sercomp/model/default --overwrite``."""
    shipped, refit = load_model(), train()
    for field in ("classes", "encoder", "blocks", "recipe", "guarantee"):
        assert getattr(shipped, field) == getattr(refit, field)
    assert shipped.about["sources"] == refit.about["sources"]
    np.testing.assert_equal(shipped.seen, refit.seen)
    tested = load_features("emodb").X
    for kept, head in ((shipped.head, refit.head), (shipped.adapter.adapt(tested), refit.adapter.adapt(tested))):
        np.testing.assert_allclose(kept.weights, head.weights, atol=1e-4 * np.abs(head.weights).max())
        np.testing.assert_allclose(kept.intercepts, head.intercepts, atol=1e-3)
        assert kept.temperature == pytest.approx(head.temperature, rel=1e-3)
