import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sercomp.errors import SercompError
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.synthetic import make_corpora


def uneven(seed):
    """Synthetic corpora of different sizes, class shares, means and scales."""
    data, rng = make_corpora(3, 5, 20, 4, 4, 6, seed), np.random.default_rng(seed)
    keep = rng.random(len(data.y)) < rng.uniform(0.3, 1, (3, 4))[data.corpus, data.y]
    X = data.X * rng.uniform(0.1, 10, 14) + rng.normal(0, 5, (3, 14))[data.corpus]
    return X[keep], data.y[keep], data.corpus[keep]


def ridge_scores(X, y, corpus, penalty, tested):
    weights = balanced_weights(y, corpus)
    scaler = StandardScaler().fit(X, sample_weight=weights)
    ridge = RidgeClassifier(alpha=penalty).fit(scaler.transform(X), y, sample_weight=weights)
    return ridge.decision_function(scaler.transform(tested))


@pytest.mark.parametrize("seed", range(4))
def test_weights_are_equal_by_corpus_and_class(seed):
    _, y, corpus = uneven(seed)
    np.testing.assert_allclose(np.bincount(4 * corpus + y, balanced_weights(y, corpus)), 1 / 12)


@pytest.mark.parametrize(("seed", "penalty", "n_classes"), [(0, 1e-3, 4), (1, 1.0, 4), (2, 30.0, 3), (3, 0.3, 2)])
def test_it_equals_weighted_ridge(seed, penalty, n_classes):
    X, y, corpus = uneven(seed)
    y = y % n_classes
    found = LeastSquaresSVM(penalty).fit(X, y, corpus).decision_function(X)
    np.testing.assert_allclose(found, ridge_scores(X, y, corpus, penalty, X), atol=1e-9)


def test_tuning_equals_refitting_without_each_corpus():
    X, y, corpus = uneven(0)
    svm = LeastSquaresSVM((0.01, 1.0, 100.0)).fit(X, y, corpus)
    for penalty, found in svm.validation_uar_.items():
        scores = [
            balanced_accuracy_score(y[out], ridge_scores(X[~out], y[~out], corpus[~out], penalty, X[out]).argmax(1))
            for out in (corpus == number for number in range(3))
        ]
        assert found == pytest.approx(np.mean(scores))
    assert svm.validation_uar_[svm.penalty_] == max(svm.validation_uar_.values())


def test_a_constant_feature_changes_nothing():
    X, y, corpus = uneven(0)
    wider = np.column_stack([X, np.full(len(X), 0.1), np.zeros(len(X))])
    expected = LeastSquaresSVM().fit(X, y, corpus).decision_function(X)
    np.testing.assert_allclose(LeastSquaresSVM().fit(wider, y, corpus).decision_function(wider), expected, atol=1e-9)


@pytest.mark.parametrize("penalty", [0, (), np.nan, (1, np.nan), np.inf], ids=repr)
def test_a_penalty_that_is_no_positive_number_is_refused(penalty):
    with pytest.raises(SercompError, match="penalty must be above 0"):
        LeastSquaresSVM(penalty).fit(*uneven(0))


@parametrize_with_checks([LeastSquaresSVM()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
