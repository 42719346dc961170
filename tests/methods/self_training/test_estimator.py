from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pytest

from sercomp.evaluation.metrics import uar
from sercomp.evaluation.protocol import evaluate
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.features.load import load_features
from sercomp.methods.self_training import pseudo_targets, search
from sercomp.methods.self_training.estimator import SelfTrainedSVM
from sercomp.methods.synthetic import make_corpora

quick_features = partial(load_features, encoder=QUICK_ENCODER)


@pytest.fixture(scope="module")
def english():
    sources = quick_features(["ravdess", "cremad", "tess"], benchmark_only=True)
    return SelfTrainedSVM().fit(sources.X, sources.y, sources.column("corpus"), sources.column("person"))


@pytest.fixture
def short_search(monkeypatch):
    """Fewer settings and simulated batches, for tests that do not depend on the best settings being found."""
    monkeypatch.setattr(search, "SEARCHED", ({"anchor": (0.0, 0.75), "balance": (0.0, 1.0)},))
    monkeypatch.setattr(pseudo_targets, "_REPEATS", 4)


def shifted_pair(n_sources):
    """The arguments of fit for two classes, with a target that is moved towards the second, and its labels."""
    data = make_corpora(n_corpora=3, n_speakers=6, clips_per_speaker=80, n_invariant=40, n_specific=0, n_noise=4)
    source, target = (data.y < 2) & (data.corpus < n_sources), (data.y < 2) & (data.corpus == 2)
    shifted = data.X[target] + 0.6 * (data.X[data.y == 1].mean(axis=0) - data.X[data.y == 0].mean(axis=0))
    return data.X[source], data.y[source], data.corpus[source], data.speaker[source], shifted, data.y[target]


def test_adapting_helps_on_a_shifted_corpus_whatever_its_order(english):
    nemo = quick_features("nemo", benchmark_only=True)
    predicted = english.adapt(nemo.X).predict(nemo.X)
    assert uar(nemo.y, predicted) > uar(nemo.y, english.unadapted_.predict(nemo.X)) + 0.1
    shuffled = np.random.default_rng(0).permutation(nemo.X)
    np.testing.assert_array_equal(english.adapt(shuffled).predict(nemo.X), predicted)


@pytest.mark.parametrize(
    ("counts", "reason"),
    [
        ((5, 5, 5, 5), "50 different"),
        ((6, 6, 76, 7), "evenly"),
        ((50, 50, 50, 0), "evenly"),
        ((0, 0, 0, 60), "not adapted"),
    ],
)
def test_it_declines_unsafe_batches_and_answers_as_recommended(english, counts, reason):
    emodb = quick_features("emodb")
    X = np.vstack([emodb.X[emodb.y == name][:n] for name, n in zip(english.classes_, counts, strict=True)])
    assert reason in english.adapt(X).note_
    np.testing.assert_array_equal(english.predict(X), english.unadapted_.predict(X))


def test_a_missing_class_that_overlaps_another_does_no_harm():
    """The label-shift test cannot see this, so self-training itself must let the class empty."""
    sources, cremad = (
        quick_features(["emodb", "ravdess", "tess", "nemo"]),
        quick_features("cremad", benchmark_only=True),
    )
    model = SelfTrainedSVM().fit(sources.X, sources.y, sources.column("corpus"), sources.column("person"))
    for lacking in (cremad.take(cremad.y != absent) for absent in ("neutral", "sad")):
        assert not model.adapt(lacking.X).note_
        assert uar(lacking.y, model.predict(lacking.X)) > uar(lacking.y, model.unadapted_.predict(lacking.X)) - 0.02


def test_the_target_has_no_say_in_the_plan(short_search):
    *sources, target, _ = shifted_pair(2)
    deaf, hearing = SelfTrainedSVM().fit(*sources), SelfTrainedSVM().fit(*sources, target)
    np.testing.assert_equal(asdict(hearing.adapter_.plan), asdict(deaf.adapter_.plan))


def test_assuming_an_even_prior_skips_the_check_and_gains_more(english):
    sources, nemo = (quick_features(names, benchmark_only=True) for names in (["ravdess", "cremad", "tess"], "nemo"))
    bold = SelfTrainedSVM(assume_even=True).fit(sources.X, sources.y, sources.column("corpus"), X_target=nemo.X)
    assert uar(nemo.y, bold.predict(nemo.X)) > uar(nemo.y, english.adapt(nemo.X).predict(nemo.X))
    angry = quick_features("emodb").where(emotion="angry").X
    assert english.adapt(angry).note_
    assert not bold.adapt(angry).note_


@pytest.mark.parametrize(("assume_even", "n_speakers"), [(False, 2), (True, 1)])
def test_sources_with_too_few_speakers_decline(assume_even, n_speakers):
    tess, emodb = quick_features("tess"), quick_features("emodb")
    few = tess.where(speaker=list(np.unique(tess.column("speaker"))[:n_speakers]))
    model = SelfTrainedSVM(assume_even).fit(few.X, few.y, None, few.column("person"), emodb.X)
    assert "no validation" in model.note_
    np.testing.assert_array_equal(model.predict(emodb.X), model.unadapted_.predict(emodb.X))


def test_the_targets_labels_change_nothing_and_a_refusal_is_reported(short_search):
    whole = (quick_features(names, benchmark_only=True) for names in (["nemo", "tess"], "emodb"))
    sources, target = (replace(part, blocks={"narrow": part.X[:, :128]}) for part in whole)
    methods = {"recommended-adapted": SelfTrainedSVM()}
    shuffled = replace(target, clips=target.clips.assign(emotion=np.random.default_rng(0).permutation(target.y)))
    runs = [
        evaluate(sources, t, methods, seeds=1, jobs=1, measure_gap=False)
        for t in (target, shuffled, target.take(range(20)))
    ]
    assert runs[0].predictions["predicted"].equals(runs[1].predictions["predicted"])
    assert not runs[0].notes
    assert runs[2].notes == (
        "recommended-adapted on emodb: not adapted: that needs 50 different clips, and there are 20.",
    )


@pytest.mark.parametrize("n_sources", [1, 2])
@pytest.mark.parametrize("assume_even", [False, True])
def test_with_few_sources_and_two_classes_it_repairs_a_shift(n_sources, assume_even):
    *sources, shifted, labels = shifted_pair(n_sources)
    model = SelfTrainedSVM(assume_even).fit(*sources, shifted)
    assert not model.note_
    assert model.score(shifted, labels) > model.unadapted_.score(shifted, labels) + 0.15
