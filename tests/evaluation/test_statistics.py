import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score, recall_score

from sercomp.errors import SercompError
from sercomp.evaluation.metrics import macro_f1, uar
from sercomp.evaluation.statistics import Estimate, average, estimate_uar, uar_with_interval


def simulate(skills, rng, clips_each=40):
    """Predictions for speakers who are each recognised with their own probability."""
    speaker = np.repeat(np.arange(len(skills)), clips_each)
    emotion = np.arange(len(speaker)) % 4
    right = rng.random(len(speaker)) < np.asarray(skills)[speaker]
    return pd.DataFrame(
        {"speaker": speaker, "emotion": emotion, "predicted": np.where(right, emotion, (emotion + 1) % 4)}
    )


def speaker_means(table):
    return (table["emotion"] == table["predicted"]).groupby(table["speaker"]).mean()


@pytest.mark.parametrize("seed", range(6))
def test_metrics_equal_scikit_learns_on_the_classes_present(seed):
    rng = np.random.default_rng(seed)
    true, predicted = rng.integers(2 + seed % 3, size=50), rng.integers(4, size=50)
    options = {"labels": np.unique(true), "average": "macro"}
    assert uar(true, predicted) == pytest.approx(recall_score(true, predicted, **options))
    assert macro_f1(true, predicted) == pytest.approx(f1_score(true, predicted, **options))


def test_with_balanced_speakers_the_intervals_are_students():
    rng = np.random.default_rng(0)
    skills = rng.uniform(0.4, 0.9, 10)
    one, other = simulate(skills, rng), simulate(skills - 0.1, rng)
    alone = stats.ttest_1samp(speaker_means(one), 0).confidence_interval()
    paired = stats.ttest_rel(speaker_means(one), speaker_means(other)).confidence_interval()
    np.testing.assert_allclose(estimate_uar(one).interval(), alone, atol=0.005)
    np.testing.assert_allclose(estimate_uar(one, other).interval(), paired, atol=0.005)


def test_intervals_cover_the_truth_with_eight_speakers():
    rng = np.random.default_rng(0)
    intervals = np.array([estimate_uar(simulate(rng.beta(7, 3, 8), rng)).interval() for _ in range(200)])
    assert 0.91 <= np.mean((intervals[:, 0] < 0.7) & (intervals[:, 1] > 0.7)) <= 0.99


def test_copying_clips_does_not_narrow_the_interval_but_unsteady_seeds_widen_it():
    rng = np.random.default_rng(0)
    table = simulate(rng.uniform(0.6, 0.8, 10), rng)
    assert estimate_uar(pd.concat([table] * 10)).error == pytest.approx(estimate_uar(table).error)
    unsteady = pd.concat([simulate([skill] * 10, rng).assign(seed=skill) for skill in (0.3, 0.5, 0.7, 0.9, 1.0)])
    assert estimate_uar(unsteady).error > 0.1


def test_speakers_with_one_emotion_each_still_give_an_interval():
    table = simulate([0.7] * 12, np.random.default_rng(0)).query("emotion == speaker % 4")
    found = uar_with_interval(table)
    assert found["low"] < found["uar"] < found["high"]


def test_two_speakers_give_no_interval():
    assert uar_with_interval(simulate([0.6, 0.9], np.random.default_rng(0)))[["low", "high"]].isna().all()


def test_unpaired_tables_are_refused():
    table = simulate([0.7] * 6, np.random.default_rng(0))
    with pytest.raises(SercompError, match="same clips"):
        estimate_uar(table, table.iloc[1:])


def test_the_mean_over_corpora_has_welchs_freedom():
    a, b = np.random.default_rng(0).normal(size=9), 3 * np.random.default_rng(1).normal(size=24)
    found = average([Estimate(x.mean(), stats.sem(x), len(x) - 1) for x in (a, b)])
    expected = stats.ttest_ind(a, -b, equal_var=False).confidence_interval()
    np.testing.assert_allclose(found.interval(), np.array(expected) / 2)
