from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from sercomp import SercompError
from sercomp.evaluation.selective import SelectiveScores, fleiss_kappa


def test_kappa_has_its_worked_values():
    assert fleiss_kappa([[3, 0], [0, 3]]) == 1
    # Agreement is (1 + 1 + 1/3) / 3 = 7/9, and chance is (5/9)^2 + (4/9)^2 = 41/81.
    assert fleiss_kappa([[3, 0], [0, 3], [2, 1]]) == pytest.approx(22 / 40, abs=1e-12)


def test_with_varying_listeners_kappa_matches_counting_pairs_to_1e_12():
    rng = np.random.default_rng(0)
    ratings = [rng.choice(4, rng.integers(2, 12), p=rng.dirichlet(np.ones(4))) for _ in range(50)]
    agreement = np.mean([np.mean([a == b for a, b in combinations(clip, 2)]) for clip in ratings])
    chance = np.mean([np.mean(first[:, None] == second) for first in ratings for second in ratings])
    votes = [np.bincount(clip, minlength=4) for clip in ratings]
    assert fleiss_kappa(votes) == pytest.approx((agreement - chance) / (1 - chance), abs=1e-12)


def test_kappa_refuses_a_lone_listener():
    with pytest.raises(SercompError, match="at least two listeners"):
        fleiss_kappa([[2, 1], [1, 0]])


def answers(rng, n_speakers=20):
    speaker = np.repeat(np.arange(n_speakers), 30)
    true = rng.integers(3, size=len(speaker))
    wrong = rng.random(len(speaker)) < rng.uniform(0.1, 0.5, n_speakers)[speaker]
    votes = {f"votes_{k}": rng.integers(1, 4, len(speaker)) + 3 * (true == k) for k in range(3)}
    return pd.DataFrame({"speaker": speaker, "emotion": true, "predicted": (true + wrong) % 3} | votes)


def test_scores_match_their_definitions_to_1e_12():
    rng = np.random.default_rng(0)
    table = answers(rng)
    accepted = rng.random(len(table)) < 0.6
    scores, kept = SelectiveScores(table), table[accepted]
    part, whole = (f1_score(rows["emotion"], rows["predicted"], average="macro") for rows in (kept, table))
    kappa, rest = (fleiss_kappa(rows.filter(like="votes_")) for rows in (kept, table[~accepted]))
    measures = (scores.risk, scores.macro_f1, scores.f1_gain, scores.kappa, scores.kappa_lead)
    expected = [np.mean(kept["emotion"] != kept["predicted"]), part, part / whole - 1, kappa, kappa - rest]
    assert [measure(accepted)[0] for measure in measures] == pytest.approx(expected, abs=1e-12)


def test_the_interval_covers_the_true_risk_when_speakers_differ():
    rng = np.random.default_rng(0)
    intervals = [SelectiveScores(answers(rng)).risk(np.arange(600) % 4 > 0) for _ in range(150)]
    assert 0.9 <= np.mean([low < 0.3 < high for _, low, high in intervals]) < 1


def test_too_few_speakers_give_no_interval_and_no_answers_no_score():
    table = answers(np.random.default_rng(0))
    scores = SelectiveScores(table)
    assert np.isnan(scores.risk(table["speaker"] < 4)).tolist() == [False, True, True]
    assert np.isnan(scores.risk(table["speaker"] < 0)).all()
