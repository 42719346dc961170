"""The audio files here are empty, so a refusal that came after extraction would name that instead."""

import pandas as pd
import pytest

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate


@pytest.fixture
def manifest(tmp_path):
    def write(name, speakers, emotions=FOUR_EMOTIONS):
        rows = [(f"{name}-{speaker}-{emotion}.wav", speaker, emotion) for speaker in speakers for emotion in emotions]
        for file, *_ in rows:
            (tmp_path / file).touch()
        pd.DataFrame(rows, columns=["path", "speaker", "emotion"]).to_csv(tmp_path / f"{name}.csv", index=False)
        return tmp_path / f"{name}.csv"

    return write


@pytest.mark.parametrize(
    ("source", "target", "method", "cause"),
    [
        (["abc"], ["xyz"], "generalization-ga", "at least two sources"),
        (["a"], ["xyz"], "standard-ga", "two speakers"),
        (["abc"], ["xyz"], "multitask-gender", "two known genders"),
        (["abc"], ["x"], "coral", "unlabelled target clips"),
        (["abc"], ["xyz"], "adaptive-svm", "larger than the pool"),
        (["abc"], ["x"], "adaptive-svm", "needs two speakers"),
        (["abc", ["sad"]], ["xyz"], "full", "all of one class"),
        (["abc"], ["cde"], "full", "shares 1 speaker"),
    ],
)
def test_what_the_tables_show_is_refused_before_extraction(manifest, source, target, method, cause):
    with pytest.raises(SercompError, match=cause):
        evaluate(manifest("source", *source), manifest("target", *target), method, encoder="librosa")


def test_features_that_could_not_be_mixed_are_refused_before_extraction(manifest, toy):
    with pytest.raises(SercompError, match="cannot be mixed"):
        evaluate(toy.where(corpus="a"), manifest("target", "xyz"), "full", encoder="librosa")


def test_a_small_sound_experiment_goes_on_to_extraction(manifest):
    sources = [manifest("one", "ab"), manifest("other", "cd")]
    with pytest.raises(SercompError, match="None of the 8 clips is usable"):
        evaluate(sources, manifest("target", "x"), ["generalization-ga", "recommended-adapted"], encoder="librosa")
