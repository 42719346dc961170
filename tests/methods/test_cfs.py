import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from sercomp import SercompError
from sercomp.methods.cfs import CorrelationSelector


def correlated(seed, n_classes=2):
    rng = np.random.default_rng(seed)
    y = np.arange(120) % n_classes
    hidden = rng.normal(size=(120, 6)) + rng.normal(size=(n_classes, 6))[y]
    return hidden @ rng.normal(size=(6, 30)) + rng.normal(size=(120, 30)), y


@pytest.mark.parametrize("seed", range(3))
def test_it_matches_the_merit_formula_worked_out_for_every_candidate_to_1e_10(seed):
    X, y = correlated(seed)
    r = np.abs(np.corrcoef(X.T, y))
    r_cf, chosen, merits = r[-1, :-1], [], []

    def merit(subset):
        k = len(subset)
        r_ff = r[np.ix_(subset, subset)][np.triu_indices(k, 1)].mean() if k > 1 else 0
        return k * r_cf[subset].mean() / np.sqrt(k + k * (k - 1) * r_ff)

    for _ in range(8):
        chosen.append(max(set(np.argsort(-r_cf)[:20]) - set(chosen), key=lambda j: merit([*chosen, j])))
        merits.append(merit(chosen))
    selector = CorrelationSelector(8, n_ranked=20).fit(X, y)
    assert selector.order_.tolist() == chosen
    assert selector.merit_ == pytest.approx(merits, abs=1e-10)
    assert np.array_equal(selector.transform(X), X[:, sorted(chosen)])


def test_with_four_classes_relevance_is_the_correlation_ratio_of_an_anova_to_1e_10():
    X, y = correlated(0, n_classes=4)
    between = f_classif(X, y)[0] * 3
    assert CorrelationSelector(5).fit(X, y).relevance_ == pytest.approx(np.sqrt(between / (between + 116)), abs=1e-10)


def test_repeating_a_corpus_gives_it_no_more_say():
    (X1, y), (X2, _) = correlated(0), correlated(1)
    once = CorrelationSelector(5).fit(np.vstack([X1, X2]), np.tile(y, 2), np.repeat([0, 1], 120))
    thrice = CorrelationSelector(5).fit(np.vstack([X1, X2, X2, X2]), np.tile(y, 4), np.repeat([0, 1, 1, 1], 120))
    assert once.merit_ == pytest.approx(thrice.merit_)


def test_constant_features_are_never_kept_and_too_few_are_refused():
    X, y = correlated(0)
    X[:, 4:] = [0.1] * 13 + [0] * 13
    assert CorrelationSelector(4).fit(X, y).get_support(indices=True).tolist() == [0, 1, 2, 3]
    with pytest.raises(SercompError, match="Cannot keep 5 features when 4 vary"):
        CorrelationSelector(5).fit(X, y)
