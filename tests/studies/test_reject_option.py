from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from sercomp.studies.verdict.reject_option import (
    CALIBRATION,
    HOME,
    answer_folds,
    as_heard,
    coverage_curves,
    operating_points,
)


def test_only_an_outright_plurality_for_a_wanted_emotion_becomes_a_label(toy):
    four = toy.take(np.arange(4))
    votes = four.clips.assign(
        votes_sad=[5, 3, 1, np.nan], votes_happy=[2, 3, 1, np.nan], votes_fearful=[0, 0, 4, np.nan]
    )
    heard = as_heard(replace(four, clips=votes))
    assert heard.clips[["id", "emotion"]].to_numpy().tolist() == [["clip0", "sad"]]


def test_every_clip_is_tested_once_and_never_by_a_fold_that_it_calibrated(toy):
    answers = answer_folds(toy, classifier=LogisticRegression())
    tested, calibrating = (answers[answers["role"] == role] for role in (HOME, CALIBRATION))
    assert sorted(tested["speaker"]) == sorted(toy.column("person"))
    assert tested.merge(calibrating, on=["seed", "speaker"]).empty

    risk = coverage_curves(answers).query("measure == 'risk'").set_index(["criterion", "coverage"])["value"]
    assert risk["top", 1] == risk["random", 1] == np.mean(tested["emotion"] != tested["predicted"])
    assert risk["top", 0.5] < risk["random", 0.5] - 0.05

    by_f1, impossible, easy = operating_points(answers, [0.01, 0.9]).itertuples()
    assert 0.7 < by_f1.coverage < 0.9
    assert (impossible.attained, impossible.coverage, easy.attained, easy.exceeded) == (0, 0, 5, 0)
