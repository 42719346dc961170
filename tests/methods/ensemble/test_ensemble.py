import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sercomp.errors import SercompError
from sercomp.evaluation.guards import Annotator
from sercomp.evaluation.protocol import evaluate
from sercomp.methods.contract import fit_with
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.voting import STRATEGIES
from sercomp.methods.synthetic import make_corpora

DATA = make_corpora(n_corpora=2, n_speakers=6, clips_per_speaker=60, n_invariant=24, n_specific=24, n_noise=12)
X, Y, X_TARGET, Y_TARGET = (values[DATA.corpus == side] for side in (0, 1) for values in (DATA.X, DATA.y))


def fit(estimator, budget=60, labels=Y_TARGET):
    return fit_with(estimator, X, Y, X_target=X_TARGET, annotate=Annotator(labels, budget), budget=budget)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_labels_steer_the_choice_away_from_features_that_mislead(strategy):
    adapted, baseline = fit(EnsembleSelection(strategy, (4, 5))), EnsembleSelection("source", (4, 5)).fit(X, Y)
    misleading = [np.sum(DATA.kind[model.get_support()] == "specific") for model in (adapted, baseline)]
    assert misleading[0] < misleading[1]
    unseen = np.setdiff1d(np.arange(len(X_TARGET)), adapted.labelled_)
    assert len(unseen) == len(X_TARGET) - 60
    assert adapted.score(X_TARGET[unseen], Y_TARGET[unseen]) > baseline.score(X_TARGET[unseen], Y_TARGET[unseen]) + 0.1
    assert adapted.get_support().sum() == baseline.get_support().sum() == 20


def test_a_member_recalls_its_own_class_better_than_the_others_do():
    ensemble = fit(EnsembleSelection("random", (8, 3)), budget=len(X_TARGET)).committee_
    said = ensemble.scores(X_TARGET).argmax(axis=2)
    recall = np.array([(said[:, c == Y_TARGET] == c).mean(axis=1) for c in range(4)]).T
    own = np.tile(np.eye(4, dtype=bool), (2, 1))
    assert recall[own].mean() > recall[~own].mean() + 0.15


def test_members_whose_class_was_not_labelled_choose_on_the_sources():
    fitted = fit(EnsembleSelection(size=(4, 5)), labels=np.where(Y_TARGET == 0, 1, Y_TARGET))
    baseline = EnsembleSelection("source", (4, 5)).fit(X, Y)
    assert list(fitted.missing_classes_) == [0]
    assert fitted.committee_.features[0, 0] == baseline.committee_.features[0, 0]
    assert np.mean(fitted.committee_.scores(X)[0].argmax(axis=1)[Y == 0] == 0) > 0.8


def test_one_label_is_enough_to_run():
    fitted = fit(EnsembleSelection(), budget=1)
    assert len(fitted.missing_classes_) == 3 and set(fitted.predict(X)) == set(Y)


def test_works_in_a_pipeline_and_depends_only_on_its_seed():
    plain, other = (fit(EnsembleSelection(random_state=seed)).committee_.features for seed in (0, 1))
    piped = fit(make_pipeline(StandardScaler(), EnsembleSelection()))[-1].committee_.features
    assert np.array_equal(piped, plain) and not np.array_equal(other, plain)


def test_runs_through_evaluate_with_its_access(toy):
    methods = {"ensemble-selection": "ensemble-selection", "baseline": EnsembleSelection("source")}
    evaluation = evaluate(list("abc"), ["d"], methods, features=toy, seeds=1, budget=30, jobs=1)
    results = evaluation.results.set_index("method")[["access", "budget", "n_features"]]
    assert list(results.loc["ensemble-selection"]) == ["labelled", 30, 8]
    assert list(results.loc["baseline"]) == list(results.loc["random-subset"]) == ["none", 0, 8]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": (40, 40)}, "Too few features for the ensemble.* need 1600, and the pool has 60"),
        ({"size": (4, 5), "n_filtered": 19}, "Too few features"),
        ({"n_filtered": 3}, "Too few features"),
        ({"size": (3, 5)}, "a member for each of the 4 classes"),
        ({"strategy": "entropy"}, "Unknown strategy"),
        ({"beta": 0}, "beta"),
    ],
)
def test_refuses_bad_settings_by_name(settings, message):
    with pytest.raises(SercompError, match=message):
        fit(EnsembleSelection(**settings))


def test_refuses_unusable_labelling_by_name():
    with pytest.raises(SercompError, match="budget of 361 labels is larger than the pool of 360"):
        fit(EnsembleSelection(), budget=361)
    with pytest.raises(SercompError, match="X_target and annotate"):
        EnsembleSelection().fit(X, Y)
    with pytest.raises(SercompError, match="the sources have none of these"):
        fit(EnsembleSelection(), labels=Y_TARGET + 4)
