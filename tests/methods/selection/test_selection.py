import pickle
import random

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from sercomp.errors import SercompError
from sercomp.evaluation.metrics import stability
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.selection.search import SEARCHES, genetic_search
from sercomp.methods.selection.selectors import GeneralizationSelector, RandomSelector
from sercomp.methods.splits import hold_out_speakers, validation_folds
from sercomp.methods.synthetic import make_corpora

DATA = make_corpora(3, 6, 30, 6, 8, 16)
SIDE = (DATA.X, DATA.y, DATA.corpus, DATA.speaker)
MASKS = np.random.default_rng(0).random((40, 30)) < np.linspace(0.1, 0.9, 40)[:, None]


@pytest.mark.parametrize("form", ["speakers", "corpora", "pooled"])
def test_gram_fitness_equals_refitting_ridge(form):
    fitness = GeneralizationSelector((1.0, 3.0, 0.1), form, penalty=0.5).fitness(*SIDE)
    metric = accuracy_score if form == "pooled" else balanced_accuracy_score
    for mask in MASKS[5::7]:
        scores = []
        for fold in fitness.scorer.folds:
            weights = balanced_weights(DATA.y[fold.train], DATA.corpus[fold.train])
            X = StandardScaler().fit(DATA.X[fold.train], sample_weight=weights).transform(DATA.X)[:, mask]
            ridge = RidgeClassifier(alpha=0.5).fit(X[fold.train], DATA.y[fold.train], sample_weight=weights)
            scores += [metric(DATA.y[rows], ridge.predict(X[rows])) for rows in fold.validation_sets]
        assert len(scores) == (1 if form == "pooled" else 3)
        assert fitness(mask[None])[0] == pytest.approx(np.mean(scores) - 3 * np.var(scores) - 0.1 * mask.mean())


def test_fast_and_exact_paths_rank_masks_alike():
    fast = GeneralizationSelector(penalty=1.0).fitness(*SIDE)(MASKS)
    exact = GeneralizationSelector(classifier=LinearSVC(C=0.001)).fitness(*SIDE)(MASKS)
    assert spearmanr(fast, exact).statistic > 0.9


def test_a_mask_scores_the_same_in_any_batch_and_an_empty_one_never_wins():
    fitness = GeneralizationSelector().fitness(*SIDE)
    np.testing.assert_allclose(fitness(np.tile(MASKS, (3, 1)))[80:], [fitness(mask[None])[0] for mask in MASKS])
    assert fitness(np.zeros((1, 30), bool))[0] == -np.inf


def test_any_classifier_serves_as_the_exact_path():
    scorer = GeneralizationSelector(classifier=KNeighborsClassifier()).fitness(*SIDE).scorer
    (fold,), mask = scorer.folds, MASKS[20]
    weights = balanced_weights(DATA.y[fold.train], DATA.corpus[fold.train])
    X = StandardScaler().fit(DATA.X[fold.train], sample_weight=weights).transform(DATA.X)[:, mask]
    neighbours = KNeighborsClassifier().fit(X[fold.train], DATA.y[fold.train])
    expected = [balanced_accuracy_score(DATA.y[rows], neighbours.predict(X[rows])) for rows in fold.validation_sets]
    assert scorer(mask[None])[0] == pytest.approx(expected)


@pytest.mark.parametrize("search", SEARCHES)
def test_searches_find_a_hidden_mask_on_the_stated_budget(search):
    rng, sizes = np.random.default_rng(0), []
    hidden = rng.random(60) < 0.3

    def matches(masks):
        sizes.append(len(masks))
        return (masks == hidden).mean(axis=1)

    history = list(SEARCHES[search](matches, rng.random((21, 60)) < 0.5, 80, rng))
    assert sum(sizes) == 21 * 81
    assert (np.diff([step.fitness for step in history]) >= 0).all()
    assert history[-1].fitness == (history[-1].mask == hidden).mean() >= 0.98


@pytest.mark.parametrize("search", SEARCHES)
def test_validating_on_unseen_corpora_finds_the_invariant_features(search):
    data = make_corpora(n_corpora=8, n_speakers=4)
    source, target = data.corpus < 5, data.corpus >= 5
    X, y, corpus = data.X[source], data.y[source], data.corpus[source]
    kept = GeneralizationSelector(validation="corpora", search=search).fit(X, y, corpus).support_
    assert kept[data.kind == "invariant"].mean() > 0.7
    assert kept[data.kind == "specific"].mean() < 0.5
    every, chosen = (
        LeastSquaresSVM().fit(X[:, mask], y, corpus).score(data.X[target][:, mask], data.y[target])
        for mask in (slice(None), kept)
    )
    assert chosen > every + {"ga": 0.1, "pso": 0.03}[search]


def test_on_pure_noise_fitness_rises_but_nothing_transfers():
    data = make_corpora(n_corpora=6, n_speakers=4, n_invariant=0, n_specific=0)
    source = data.corpus < 3
    side = (data.X[source], data.y[source], data.corpus[source], data.speaker[source])
    selector = GeneralizationSelector().fit(*side)
    assert selector.history_[-1].fitness > 0.33
    svm = LeastSquaresSVM().fit(selector.transform(side[0]), side[1])
    assert svm.score(selector.transform(data.X[~source]), data.y[~source]) == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_seed_fixes_the_mask_and_leaves_global_random_alone(search):
    selector, state = GeneralizationSelector(search=search, generations=5), random.getstate()
    first = pickle.loads(pickle.dumps(selector.fit(*SIDE))).support_
    assert random.getstate() == state
    random.random()
    np.testing.assert_array_equal(clone(selector).fit(*SIDE).support_, first)
    assert (clone(selector).set_params(random_state=1).fit(*SIDE).support_ != first).any()


@pytest.mark.parametrize("form", ["speakers", "corpora"])
def test_one_source_is_refused(form):
    with pytest.raises(SercompError, match="at least two sources"):
        GeneralizationSelector(validation=form).fit(DATA.X, DATA.y, speaker=DATA.speaker)


def test_random_subsets_have_the_asked_size_and_no_stability():
    masks = np.array([RandomSelector(200, seed).fit(np.zeros((2, 768))).support_ for seed in range(8)])
    assert (masks.sum(axis=1) == 200).all()
    assert stability(masks) == pytest.approx(0, abs=0.03)
    assert stability(masks[[0, 0, 0]]) == 1


def test_stability_equals_kunchevas_index_for_masks_of_one_size():
    masks = np.array([np.random.default_rng(seed).permutation(20) < 8 for seed in (0, 0, 1, 2)])
    overlaps = [(a & b).sum() for i, a in enumerate(masks) for b in masks[:i]]
    assert stability(masks) == pytest.approx(np.mean([(20 * r - 64) / (8 * 12) for r in overlaps]))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("form", ["speakers", "corpora", "pooled"])
def test_no_speaker_is_on_both_sides_even_when_corpora_share_speakers(form, seed):
    rng = np.random.default_rng(seed)
    corpus = rng.integers(3, size=400)
    speaker, y = 4 * corpus + rng.integers(6, size=400), rng.integers(4, size=400)
    folds = validation_folds(form, y, speaker, corpus, rng)
    assert folds
    for fold in folds:
        assert not set(speaker[fold.train]) & set(speaker[np.concatenate(fold.validation_sets)])


@pytest.mark.parametrize("seed", range(10))
def test_a_draw_that_loses_a_class_is_repeated(seed):
    speaker = np.repeat(np.arange(16), 3)
    y = speaker % 4
    held = hold_out_speakers(y, speaker, np.zeros(48), 0.25, np.random.default_rng(seed))
    assert set(y[held]) == set(y[~held]) == {0, 1, 2, 3}


def test_a_search_is_the_same_whatever_other_threads_draw(monkeypatch):
    def search():
        rng = np.random.default_rng(0)
        return list(genetic_search(lambda masks: masks[:, ::2].sum(axis=1), rng.random((8, 40)) < 0.5, 5, rng))[-1].mask

    undisturbed = search()
    for name in ("random", "choice", "seed"):
        monkeypatch.delattr(random, name)
    np.testing.assert_array_equal(search(), undisturbed)
