import numpy as np
import pytest
from sklearn.model_selection import LeaveOneGroupOut

from sercomp.methods import splits
from sercomp.methods.contract import fit_with
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.fstsl import FSTSL
from sercomp.methods.hinge import HingeSVM
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.selection.selectors import GeneralizationSelector
from sercomp.methods.splits import corpus_splits, source_splits, speaker_splits, tune
from sercomp.methods.subspaces import PrincipalSubspace

Y, SPEAKER = np.arange(96) % 2, np.arange(96) // 8


def test_corpora_with_their_own_speakers_are_left_out_in_turn():
    found = source_splits(Y, SPEAKER, SPEAKER // 4, np.random.default_rng(0))
    np.testing.assert_equal(found, list(LeaveOneGroupOut().split(Y, groups=SPEAKER // 4)))


@pytest.mark.parametrize("corpus", [None, np.arange(96) // 2 % 2], ids=["one corpus", "the same speakers"])
def test_otherwise_speakers_are_held_out(corpus):
    found = source_splits(Y, SPEAKER, corpus, np.random.default_rng(0), draws=3, share=0.5)
    assert [(len(set(SPEAKER[train])), len(set(SPEAKER[held]))) for train, held in found] == [(6, 6)] * 3


@pytest.mark.parametrize("seed", range(20))
def test_no_speaker_is_on_both_sides_however_corpora_share_them(seed):
    rng = np.random.default_rng(seed)
    homes = rng.integers(3, size=(12, 2))
    corpus, tuned_on = homes[SPEAKER, rng.integers(2, size=96)], SPEAKER < 3
    found = corpus_splits(Y, SPEAKER, corpus, tuned_on) + speaker_splits(Y, SPEAKER, corpus, rng, 2, tuned_on=tuned_on)
    assert found
    for train, held in found:
        assert not set(SPEAKER[train]) & set(SPEAKER[held])
        assert not tuned_on[held].any()


def test_the_tuner_takes_the_first_of_the_best_means():
    def score(train, held):
        return [0, 1, 1, 2 * (0 in held)]

    choice, means = tune([4, 3, 2, 1], score, Y, SPEAKER, SPEAKER // 4, 0)
    assert (choice, means) == (3, pytest.approx({4: 0, 3: 1, 2: 1, 1: 2 / 3}))


def test_with_one_speaker_the_tuner_takes_the_middle_candidate():
    assert tune([4, 3, 2, 1], None, Y, 0 * Y, None, 0) == (2, {})


def two_sessions():
    """Two corpora of the same 40 speakers. Each has one label, so features that tell only the speaker predict it."""
    rng, speaker = np.random.default_rng(0), np.arange(320) // 8
    X = rng.normal(size=(40, 60))[speaker] + rng.normal(0, 0.1, (320, 60))
    return X, speaker % 2, np.arange(320) % 2, speaker


def test_shared_speakers_do_not_inflate_the_validation_score():
    X, y, corpus, speaker = two_sessions()
    assert max(LeastSquaresSVM().fit(X, y, corpus).validation_uar_.values()) == pytest.approx(1)
    assert max(LeastSquaresSVM().fit(X, y, corpus, speaker).validation_uar_.values()) < 0.7


@pytest.mark.parametrize(
    "method",
    [
        LeastSquaresSVM(),
        HingeSVM((1.0, 10.0)),
        PrincipalSubspace((2, 4)),
        FSTSL(sparsity=(0.2, 0.4), graph=0),
        EnsembleSelection("source", size=(2, 2)),
        GeneralizationSelector(population=2, generations=0),
        GeneralizationSelector(population=2, generations=0, classifier=LeastSquaresSVM()),
    ],
    ids=repr,
)
def test_every_tuner_knows_the_speakers_and_keeps_them_apart(method, monkeypatch):
    X, y, corpus, speaker = two_sessions()
    shared = []

    def watched(y, speaker, *rest):
        found = source_splits(y, speaker, *rest)
        shared.extend(set(speaker[train]) & set(speaker[held]) for train, held in found)
        return found

    monkeypatch.setattr(splits, "source_splits", watched)
    fit_with(method, X, y, corpus=corpus, speaker=speaker, X_target=X)
    assert shared
    assert not any(shared)
