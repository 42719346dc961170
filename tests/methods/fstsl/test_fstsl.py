import tracemalloc

import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.linear_model import MultiTaskLasso

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.methods.contract import fit_with
from sercomp.methods.fstsl import FSTSL, fstsl, neighbour_scatter, spectral_targets
from sercomp.methods.synthetic import make_corpora


@pytest.fixture(scope="module")
def shifted():
    """Three sources of unequal size, and a target that is moved along every feature."""
    data = make_corpora(n_corpora=4, n_speakers=3, clips_per_speaker=24, n_invariant=8, n_specific=0, n_noise=12)
    source = (data.corpus < 3) & (np.random.default_rng(0).random(len(data.y)) < 0.5 + 0.2 * data.corpus)
    target = data.corpus == 3
    X_target = data.X[target] + np.random.default_rng(1).normal(0, 2.5, data.X.shape[1])
    return data.X[source], data.y[source], data.corpus[source], X_target, data.y[target]


@pytest.mark.parametrize(("mmd", "graph"), [(1, 1), (30, 0.1), (2, 0), (0, 0)])
def test_agrees_with_multi_task_lasso_on_stacked_rows_to_1e_5(shifted, mmd, graph):
    X, y, corpus, X_target, _ = shifted
    weights = np.array([1 / 12 / np.sum((y == label) & (corpus == own)) for label, own in zip(y, corpus, strict=True)])
    mean = weights @ X
    both = (np.vstack([X, X_target]) - mean) / np.sqrt(weights @ (X - mean) ** 2)
    nearest = cdist(both, both).argsort(axis=1)[:, 1:6]
    edges = np.array(sorted({(min(i, j), max(i, j)) for i, near in enumerate(nearest) for j in near}))
    rows = np.vstack(
        [
            np.sqrt(weights)[:, None] * both[: len(X)],
            np.sqrt(mmd) * both[len(X) :].mean(axis=0),
            np.sqrt(graph / len(edges)) * (both[edges[:, 0]] - both[edges[:, 1]]),
        ]
    )
    # Centred indicators are the spectral targets turned into a fourth dimension, which changes neither PP' nor a norm.
    targets = np.zeros((len(rows), 4))
    targets[: len(X)] = np.sqrt(weights)[:, None] * 2 * (np.eye(4)[y] - 1 / 4)
    penalty = 0.1 * 2 * np.linalg.norm(rows.T @ targets, axis=1).max()
    lasso = MultiTaskLasso(penalty / (2 * len(rows)), fit_intercept=False, tol=1e-12, max_iter=10**5)
    expected = lasso.fit(rows, targets).coef_.T

    fitted = FSTSL(mmd, 0.1, graph, tol=1e-15, max_iter=5000).fit(X, y, X_target, corpus)
    np.testing.assert_allclose(fitted.projection_ @ fitted.projection_.T, expected @ expected.T, atol=1e-5)
    assert np.array_equal(fitted.get_support(), expected.any(axis=1))
    assert 0 < fitted.get_support().sum() < X.shape[1]
    least = np.sum((rows @ expected - targets) ** 2) + penalty * np.linalg.norm(expected, axis=1).sum()
    assert fitted.objective_[-1] == pytest.approx(least, rel=1e-9)
    by_default = FSTSL(mmd, 0.1, graph).fit(X, y, X_target, corpus)
    assert by_default.objective_[-1] == pytest.approx(least, rel=1e-4)
    assert np.diff(by_default.objective_).max() <= 1e-12


def test_spectral_targets_span_the_leading_eigenvectors_of_the_class_graph():
    y = np.repeat([0, 1, 2], [3, 5, 8])
    same_class = (y[:, None] == y) / np.bincount(y)[y]
    leading = scipy.linalg.eigh(same_class - 1 / len(y))[1][:, -2:]
    targets = spectral_targets(np.bincount(y) / len(y))[y]
    np.testing.assert_allclose(targets @ targets.T / len(y), leading @ leading.T, atol=1e-12)


def test_the_mmd_term_undoes_a_shift(shifted):
    X, y, corpus, X_target, y_target = shifted
    fits = [fit_with(fstsl(mmd=mmd), X, y, X_target=X_target, corpus=corpus) for mmd in (0, 1)]
    without, with_mmd = (np.linalg.norm(fit[0].transform(X_target).mean(axis=0)) for fit in fits)
    assert with_mmd < without / 5
    assert fits[1].score(X_target, y_target) > fits[0].score(X_target, y_target) + 0.1


def test_strong_sparsity_keeps_informative_features_and_no_noise():
    data = make_corpora(n_specific=0)
    target = data.corpus == 3
    kept = FSTSL(sparsity=0.2).fit(data.X[~target], data.y[~target], data.X[target]).get_support()
    assert kept.sum() >= 8 and set(data.kind[kept]) == {"invariant"}


def test_units_and_constant_features_change_nothing(shifted):
    X, y, corpus, X_target, _ = shifted

    def changed(X):
        return np.c_[X * np.logspace(-3, 3, X.shape[1]) + 7, np.ones(len(X))]

    plain, other = (FSTSL().fit(f(X), y, f(X_target), corpus) for f in (np.array, changed))
    np.testing.assert_allclose(other.transform(changed(X_target)), plain.transform(X_target), atol=1e-6)
    assert not other.get_support()[-1]


def test_memory_tells_targets_apart(shifted, tmp_path):
    X, y, _, X_target, _ = shifted
    for target in (X_target, X_target[:30], X_target):
        fresh, kept = (FSTSL(sparsity=0.1, memory=memory).fit(X, y, target) for memory in (None, str(tmp_path)))
        np.testing.assert_array_equal(kept.projection_, fresh.projection_)


def test_the_graph_needs_no_clips_by_clips_array():
    X = np.random.default_rng(0).normal(size=(6000, 20))
    tracemalloc.start()
    neighbour_scatter(X, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 2


def test_a_source_that_alone_has_a_class_can_play_the_target(shifted):
    X, y, corpus, X_target, _ = shifted
    rows = (y != 3) | (corpus == 0)
    fitted = FSTSL().fit(X[rows], y[rows], X_target, corpus[rows])
    assert fitted.transform(X_target).shape == (len(X_target), 3)
    assert fitted.validation_uar_[fitted.sparsity_] == max(fitted.validation_uar_.values()) > 0.5


@pytest.mark.parametrize("sources", [["a", "b", "c"], ["a"]])
def test_runs_through_evaluate_with_a_control_of_its_size(toy, sources):
    results = evaluate(sources, ["d"], ["fstsl"], features=toy, seeds=1, jobs=1).results.set_index("method")
    assert results["access"].to_dict() == {"fstsl": "unlabelled", "random-subset": "none"}
    assert results["n_features"].nunique() == 1
    assert results.loc["fstsl", "intra_uar"] > 0.6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sparsity": 1}, "between 0 and 1"),
        ({"sparsity": (0.1, 0)}, "between 0 and 1"),
        ({"mmd": -1}, "0 or more"),
        ({"graph": np.nan}, "0 or more"),
        ({"n_neighbors": 0}, "n_neighbors"),
    ],
)
def test_refuses_bad_settings_by_name(shifted, settings, message):
    X, y, _, X_target, _ = shifted
    with pytest.raises(SercompError, match=message):
        clone(FSTSL(**settings)).fit(X, y, X_target)


def test_refuses_unusable_clips_by_name(shifted):
    X, y, _, X_target, _ = shifted
    with pytest.raises(SercompError, match="X_target"):
        FSTSL().fit(X, y)
    with pytest.raises(SercompError, match="at least 20"):
        FSTSL().fit(X, y, X_target[:19])
    with pytest.raises(SercompError, match="one class"):
        FSTSL().fit(X, 0 * y, X_target)
    with pytest.raises(SercompError, match="kept no feature"):
        FSTSL(sparsity=0.1).fit(0 * X, y, X_target)
