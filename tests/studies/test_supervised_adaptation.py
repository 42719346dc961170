import pytest

from sercomp import SercompError
from sercomp.methods.supervised import AdaptiveSVM
from sercomp.studies.baselines.supervised import Adaptation, budget_curves


@pytest.fixture
def adaptation(toy):
    return Adaptation(toy.where(corpus=["a", "b"]), toy.where(corpus="c"), seeds=[0])


@pytest.mark.parametrize(("speakers", "expected"), [(2, 2), (None, 3)])
def test_labels_come_from_so_many_speakers_who_are_then_not_tested(toy, adaptation, speakers, expected):
    speaker_of = dict(zip(toy.X[:, 0], toy.column("speaker"), strict=True))
    seen = []

    class Watched(AdaptiveSVM):
        def adapt(self, old, X, y):
            seen.append([speaker_of[value] for value in X[:, 0]])
            return super().adapt(old, X, y)

        def predict(self, X):
            assert not {speaker_of[value] for value in X[:, 0]} & set(seen[-1])
            return super().predict(X)

    predictions = adaptation.adapted(30, {"watched": Watched()}, speakers)
    assert [(len(clips), len(set(clips))) for clips in seen] == [(30, expected)] * 2
    assert (predictions["method"] == "watched").sum() == 120


def test_more_labels_help_on_synthetic_data_and_too_many_are_refused(adaptation):
    uar = budget_curves(adaptation, [1, 50]).set_index(["method", "budget"])["uar"]
    assert uar["no-adaptation", 1] == uar["adaptive-svm", 1] < uar["adaptive-svm", 50]
    with pytest.raises(SercompError, match="larger than the pool of 20"):
        adaptation.adapted(30, speakers=1)
