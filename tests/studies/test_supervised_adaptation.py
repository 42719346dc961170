from dataclasses import replace

import pytest
import soundfile

from sercomp import SercompError
from sercomp.audio.decode import decode
from sercomp.methods.supervised import AdaptiveSVM
from sercomp.studies.baselines.supervised import Adaptation, pooled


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
    few, many = (pooled(adaptation.adapted(n), adaptation.bounds()).results.set_index("method")["uar"] for n in (1, 50))
    assert few["no-adaptation"] == few["adaptive-svm"] < many["adaptive-svm"]
    with pytest.raises(SercompError, match="larger than the pool of 20"):
        adaptation.adapted(30, speakers=1)


def test_no_resaved_copy_of_a_tested_clip_is_labelled(toy, voice, tmp_path):
    target = toy.where(corpus="c")
    clips = target.clips.assign(path=None)
    for row in range(0, 120, 20):
        soundfile.write(path := tmp_path / f"{row}.wav", voice(0) * (1 - row / 200), 16_000)
        clips.loc[row, ["path", "fingerprint"]] = str(path), decode(path).fingerprint()
    with pytest.raises(SercompError, match="larger than the pool of 57"):
        Adaptation(toy.where(corpus=["a", "b"]), replace(target, clips=clips), seeds=[0]).adapted(60)
