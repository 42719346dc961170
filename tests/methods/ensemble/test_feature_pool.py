import numpy as np
import pytest
from sklearn.feature_selection import f_classif
from sklearn.linear_model import Ridge
from sklearn.metrics import fbeta_score
from sklearn.preprocessing import StandardScaler

from sercomp.methods.ensemble.feature_pool import FeaturePool, default_size, undersample
from sercomp.methods.synthetic import make_corpora


@pytest.fixture(scope="module")
def data():
    synthetic = make_corpora(n_corpora=2, n_speakers=4, clips_per_speaker=40, n_invariant=10, n_specific=6, n_noise=10)
    source = synthetic.corpus == 0
    return 3 * synthetic.X[source] + 1, synthetic.y[source], 3 * synthetic.X[~source] + 1, synthetic.y[~source]


def test_turns_choose_what_refitting_chooses_and_scores_agree_to_1e_5(data):
    X, y, X_new, y_new = data
    pool = FeaturePool(X, y, size=(5, 3))
    scaler, targets = StandardScaler().fit(X), 2 * np.eye(4) - 1

    def scores(columns):
        ridge = Ridge(pool.penalty * len(X)).fit(scaler.transform(X)[:, columns], targets[y])
        return ridge.predict(scaler.transform(X_new[:12])[:, columns])

    def merit(columns, favoured):
        said = scores(columns)
        f2 = fbeta_score(y_new[:12] == favoured, said.argmax(axis=1) == favoured, beta=2)
        return round(f2, 9), -np.sum((said - targets[y_new[:12]]) ** 2)

    members, left = [[] for _ in range(5)], set(range(X.shape[1]))
    for _ in range(3):
        for number, member in enumerate(members):
            member.append(max((merit([*member, j], number % 4), j) for j in left)[1])
            left.remove(member[-1])

    ensemble = pool.ensemble(X_new[:12], y_new[:12])
    assert ensemble.features.tolist() == members
    np.testing.assert_allclose(ensemble.scores(X_new[:12]), [scores(member) for member in members], atol=1e-5)


def test_the_filter_keeps_what_the_f_test_ranks_first(data):
    X, y, X_new, y_new = data
    pool = FeaturePool(X, y, size=(4, 2), n_filtered=9)
    assert set(pool.columns) == set(np.argsort(-f_classif(X, y)[0])[:9])
    assert set(pool.ensemble(X_new, y_new).features.ravel()) < set(pool.columns)


def test_members_that_may_overlap_repeat_each_other_but_not_themselves(data):
    features = FeaturePool(*data[:2], size=(8, 20), disjoint=False).source_ensemble.features
    np.testing.assert_array_equal(features[:4], features[4:])
    assert all(len(set(member)) == 20 for member in features)


def test_constant_and_repeated_features_can_fill_the_ensemble(data):
    X, y, *_ = data
    X = np.c_[X[:, :4], X[:, :4], np.ones((len(X), 4))]
    ensemble = FeaturePool(X, y, size=(4, 3)).source_ensemble
    assert sorted(ensemble.features.ravel()) == list(range(12))
    assert np.isfinite(ensemble.scores(X)).all()


def test_undersampling_balances_the_classes_that_each_corpus_has():
    codes, corpus = np.repeat([0, 1, 2, 0, 1], [9, 3, 5, 7, 20]), np.repeat([0, 1], [17, 27])
    rows = undersample(codes, corpus, np.random.default_rng(0))
    assert len(set(rows)) == len(rows)
    assert [np.bincount(codes[rows][corpus[rows] == group]).tolist() for group in (0, 1)] == [[3, 3, 3], [7, 7]]


def test_the_default_size_is_the_papers_where_it_fits_and_always_fits():
    assert [default_size(n, 4) for n in (3000, 1600, 768, 88)] == [(40, 40), (40, 40), (20, 20), (4, 11)]
    for n_classes in range(2, 9):
        for n_pool in range(n_classes, 1700, 7):
            n_members, n_features = default_size(n_pool, n_classes)
            assert n_members % n_classes == 0 and 0 < n_members * n_features <= n_pool
