import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.linear_model import Ridge
from sklearn.metrics import recall_score

from sercomp.methods.linear.gram import Moments, balanced_weights
from sercomp.methods.linear.head import Head
from sercomp.methods.self_training.batched import BatchStack
from sercomp.methods.self_training.solver import (
    Settings,
    SourceSummary,
    anchor_share,
    balanced_pseudo_labels,
    self_train,
)


def test_self_training_matches_refitting_ridge_without_each_clip():
    rng = np.random.default_rng(0)
    codes = np.arange(60) % 3
    source, Y = zscore(rng.normal(size=(60, 5)) + np.eye(3, 5)[codes]), 2 * (np.eye(3)[codes] - 1 / 3)
    target = 3 * rng.normal(size=(20, 5)) + 7
    Z, weights = zscore(target), np.repeat([0.75 / 60, 0.25 / 20], [60, 20])

    def refit(labels, without=-1):
        kept = weights * (np.arange(80) != (60 + without if without >= 0 else -1))
        return Ridge(0.7, fit_intercept=False).fit(np.vstack([source, Z]), np.vstack([Y, labels]), kept).predict(Z)

    slopes = rng.normal(size=(5, 3)) / 10
    unadapted = Head(slopes, -target.mean(axis=0) @ slopes)

    def anchored(scores):
        return 0.7 * scores + 0.3 * unadapted.scores(target)

    def labels_and_intercepts(scores):
        signs = 2 * balanced_pseudo_labels(anchored(scores).T, 0.4, 0.6).T - 1
        return signs - signs.mean(axis=0), signs.mean(axis=0) - signs.mean()

    first, offsets = labels_and_intercepts(Ridge(0.7 * 60, fit_intercept=False).fit(source, Y).predict(Z))
    second, offsets = labels_and_intercepts(np.array([refit(first, row)[row] for row in range(20)]) + offsets)
    summary = SourceSummary(source.T / np.sqrt(60), source.T @ Y / 60, unadapted)
    settings = Settings(penalty=0.7, target_share=0.25, softness=0.4, rounds=2, balance=0.6, anchor=0.3)
    head = self_train(summary, target, settings)
    np.testing.assert_allclose(head.scores(target), anchored(refit(second) + offsets), atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_balancing_evens_the_shares_by_degrees(seed):
    scores = np.random.default_rng(seed).normal([1, 0, 0, -1], size=(200, 4)).T
    pseudo_labels = [balanced_pseudo_labels(scores, 0.3, balance) for balance in (0, 0.75, 1)]
    np.testing.assert_allclose(np.sum(pseudo_labels, axis=1), 1)
    plain, partly, fully = (np.ptp(table.mean(axis=1)) for table in pseudo_labels)
    assert plain - 0.1 > partly > 0.02 > fully


def test_the_anchor_fades_once_the_shift_passes_that_of_an_absent_class():
    clean = np.eye(4)
    absent = (clean[:, 1:].mean(axis=1) - clean.mean(axis=1))[:, None]
    shares = [anchor_share(clean + times * absent + 9, 0.6).item() for times in (0, 0.5, 1, 2, 4)]
    np.testing.assert_allclose(shares, [0.6, 0.6, 0.6, 0.3, 0.15])


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("n_features", [8, 300])
@pytest.mark.parametrize("settings", [Settings(), Settings(0.1, 0.75, 1.0, 3, 1.0, 0.0)])
def test_a_stack_scores_as_self_training_would(n_features, settings):
    rng = np.random.default_rng(0)
    centres, codes = rng.normal(size=(3, n_features)) * 1.5 / n_features**0.5, np.arange(600) % 3
    moments = Moments.of(centres[codes] + rng.normal(size=(600, n_features)), codes, 3, balanced_weights(codes))
    sources = SourceSummary.of([moments], Head(*moments.solve(1.0)))
    truth = np.array([rng.choice(n, 40) for n in (3, 3, 2)])
    X = centres[truth] + rng.normal(size=(3, 40, n_features)) + rng.normal(size=(3, 1, n_features))
    X[0, :, 0] = 0.1
    stack = BatchStack(sources, X, truth)
    for batch, own, scores, gain in zip(X, truth, stack.scores(settings), stack.gains(settings), strict=True):
        heads = self_train(sources, batch, settings), sources.judge
        np.testing.assert_allclose(scores, heads[0].scores(batch), atol=1e-3)
        after, before = (
            recall_score(own, h.scores(batch).argmax(1), labels=np.unique(own), average="macro") for h in heads
        )
        assert gain == pytest.approx(after - before)
