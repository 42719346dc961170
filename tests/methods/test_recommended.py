from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.linear_model import Ridge

from sercomp.evaluation.metrics import uar
from sercomp.evaluation.protocol import evaluate
from sercomp.features.load import load_features
from sercomp.methods.class_mix import MixTest
from sercomp.methods.head import Head
from sercomp.methods.nuisance import NuisanceProjection
from sercomp.methods.recommended import SelfTrainedSVM
from sercomp.methods.self_training import balanced_guesses, self_train


def test_self_training_matches_refitting_ridge_without_each_clip():
    rng = np.random.default_rng(0)
    codes = np.arange(60) % 3
    source, Y = zscore(rng.normal(size=(60, 5)) + np.eye(3, 5)[codes]), 2 * (np.eye(3)[codes] - 1 / 3)
    target = 3 * rng.normal(size=(20, 5)) + 7
    Z, weights = zscore(target), np.repeat([0.5 / 60, 0.5 / 20], [60, 20])

    def refit(labels, without=-1):
        kept = weights * (np.arange(80) != (60 + without if without >= 0 else -1))
        return Ridge(0.7, fit_intercept=False).fit(np.vstack([source, Z]), np.vstack([Y, labels]), kept).predict(Z)

    unadapted = Head(rng.normal(size=(5, 3)) / 10, rng.normal(size=3))

    def anchored(scores):
        return 0.7 * scores + 0.3 * unadapted.scores(target)

    def labels_and_intercepts(scores):
        signs = 2 * balanced_guesses(anchored(scores), 0.6) - 1
        return signs - signs.mean(axis=0), signs.mean(axis=0) - signs.mean()

    first, offsets = labels_and_intercepts(Ridge(0.7 * 60, fit_intercept=False).fit(source, Y).predict(Z))
    second, offsets = labels_and_intercepts(np.array([refit(first, row)[row] for row in range(20)]) + offsets)
    moments = source.T @ source / 60, source.T @ Y / 60
    head = self_train(*moments, unadapted, target, 0.7, rounds=2, balance=0.6, anchor=0.3)
    np.testing.assert_allclose(head.scores(target), anchored(refit(second) + offsets), atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_balancing_evens_the_shares_by_degrees(seed):
    scores = np.random.default_rng(seed).normal([1, 0, 0, -1], size=(200, 4))
    guesses = [balanced_guesses(scores, balance) for balance in (0, 0.75, 1)]
    np.testing.assert_allclose(np.sum(guesses, axis=2), 1)
    plain, partly, fully = (np.ptp(table.mean(axis=0)) for table in guesses)
    assert plain - 0.1 > partly > 0.02 > fully


def test_the_mix_test_tells_a_shift_from_an_uneven_mix():
    rng = np.random.default_rng(0)

    def corpus(shares):
        codes = rng.choice(4, 200, p=shares)
        return 3 * np.eye(4)[codes] + rng.normal(size=(200, 4)) + rng.normal(size=4), codes

    test = MixTest.of([corpus([0.25] * 4) for _ in range(5)])
    mixes = ([0.25] * 4, [0.8, 0.1, 0.05, 0.05], [0, 1 / 3, 1 / 3, 1 / 3])
    even, skewed, lacking = (np.mean([test.p_value(corpus(mix)[0]) < 0.05 for _ in range(10)]) for mix in mixes)
    assert even <= 0.1
    assert skewed == lacking == 1
    assert min(test.one_cluster_odds(corpus(mix)[0]) for mix in np.eye(4)) > 1
    assert test.one_cluster_odds(corpus(mixes[0])[0]) < 0.05


@pytest.fixture(scope="module")
def english():
    sources = load_features(["ravdess", "cremad", "tess"], benchmark_only=True)
    return SelfTrainedSVM().fit(sources.X, sources.y, sources.column("corpus"), sources.column("person"))


def test_adapting_helps_on_a_shifted_corpus_whatever_its_order(english):
    nemo = load_features("nemo", benchmark_only=True)
    predicted = english.adapt(nemo.X).predict(nemo.X)
    assert uar(nemo.y, predicted) > uar(nemo.y, english.unadapted_.predict(nemo.X)) + 0.1
    shuffled = np.random.default_rng(0).permutation(nemo.X)
    np.testing.assert_array_equal(english.adapt(shuffled).predict(nemo.X), predicted)


@pytest.mark.parametrize(
    ("counts", "reason"), [((5, 5, 5, 5), "50 different"), ((6, 6, 76, 7), "evenly"), ((50, 50, 50, 0), "evenly")]
)
def test_it_declines_unsafe_batches_and_answers_as_recommended(english, counts, reason):
    emodb = load_features("emodb")
    X = np.vstack([emodb.X[emodb.y == name][:n] for name, n in zip(english.classes_, counts, strict=True)])
    assert reason in english.adapt(X).note_
    np.testing.assert_array_equal(english.predict(X), english.unadapted_.predict(X))


@pytest.mark.parametrize("absent", ["neutral", "sad"])
def test_a_missing_class_that_overlaps_another_does_no_harm(absent):
    """The test of the mix cannot see this, so self-training itself must let the class empty."""
    sources, cremad = load_features(["emodb", "ravdess", "tess", "nemo"]), load_features("cremad", benchmark_only=True)
    model = SelfTrainedSVM().fit(sources.X, sources.y, sources.column("corpus"), sources.column("person"))
    lacking = cremad.take(cremad.y != absent)
    assert not model.adapt(lacking.X).note_
    assert uar(lacking.y, model.predict(lacking.X)) > uar(lacking.y, model.unadapted_.predict(lacking.X)) - 0.02


def test_the_targets_labels_change_nothing_and_a_refusal_is_reported():
    sources, target = (load_features(names, benchmark_only=True) for names in (["nemo", "tess"], "emodb"))
    shuffled = replace(target, clips=target.clips.assign(emotion=np.random.default_rng(0).permutation(target.y)))
    runs = [
        evaluate(sources, t, "recommended-adapted", seeds=1, jobs=1, measure_gap=False)
        for t in (target, shuffled, target.take(range(20)))
    ]
    assert runs[0].predictions["predicted"].equals(runs[1].predictions["predicted"])
    assert not runs[0].notes
    assert runs[2].notes == (
        "recommended-adapted on emodb: not adapted: that needs 50 different clips, and there are 20.",
    )


@pytest.mark.parametrize("sources", [["a"], ["a", "b"]])
def test_it_fits_with_few_sources_and_two_classes(toy, sources):
    two = toy.where(emotion=["angry", "sad"])
    run = evaluate(
        sources, "d", ["recommended", "recommended-adapted"], features=two, seeds=1, jobs=1, emotions=["angry", "sad"]
    )
    plain, adapted = run.results["uar"]
    assert adapted >= plain > 0.5


def test_the_nuisance_projection_removes_speakers_and_keeps_emotion():
    rng = np.random.default_rng(0)
    speaker, y = np.arange(400) // 40, np.arange(400) % 2
    X = rng.normal(0, 0.1, (400, 3)) + np.column_stack([y, rng.normal(size=10)[speaker], np.zeros(400)])
    projected = NuisanceProjection(1).fit(X, y, speaker).transform(X)
    assert np.bincount(speaker, projected[:, 1]).std() / 40 < 0.05
    assert np.corrcoef(projected[:, 0], y)[0, 1] > 0.95
