from dataclasses import replace

import numpy as np
import pytest

from sercomp import SercompError, evaluate
from sercomp.evaluation.affect import LEVELS, affect_task


def test_the_four_emotions_take_a_quadrant_each(toy):
    arousal, valence = (affect_task(toy, dimension).y for dimension in ("arousal", "valence"))
    assert set(zip(toy.y, arousal, valence, strict=True)) == {
        ("angry", "high", "low"),
        ("happy", "high", "high"),
        ("neutral", "low", "high"),
        ("sad", "low", "low"),
    }


def test_ratings_are_split_at_each_corpus_own_mean_and_unrated_clips_are_left_out(toy):
    scale = toy.clips["corpus"].map({"a": 1.0, "b": 100.0})
    ratings = (scale * (1 + np.arange(len(toy)) // 60 % 2)).mask(toy.clips.index == 0)
    task = affect_task(replace(toy, clips=toy.clips.assign(arousal=ratings)), "arousal")
    assert task.where(corpus=["a", "b"]).y.tolist() == (["low"] * 60 + ["high"] * 60)[1:] + ["low"] * 60 + ["high"] * 60
    assert np.array_equal(task.X, toy.X[1:])
    assert task.notes == ("The arousal of c, d was mapped from categories, not rated.",)


def test_a_task_runs_through_the_protocol(toy):
    options = {"emotions": LEVELS, "seeds": 1, "budget": 40, "jobs": 1, "measure_gap": False}
    run = evaluate(["a", "b"], ["c"], ["adaptive-svm"], features=affect_task(toy, "arousal"), **options)
    assert set(run.predictions["predicted"]) == set(LEVELS)
    assert run.results.loc[0, "uar"] > 0.6


def test_what_has_no_such_task_is_refused(toy):
    with pytest.raises(SercompError, match="Unknown dimension"):
        affect_task(toy, "dominance")
    with pytest.raises(SercompError, match="No clip has a rating of valence"):
        affect_task(replace(toy, clips=toy.clips.assign(emotion="surprised")), "valence")
