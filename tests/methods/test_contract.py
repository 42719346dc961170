import numpy as np
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    LeaveOneGroupOut,
    RandomizedSearchCV,
    StratifiedGroupKFold,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from sercomp.errors import LeakError, SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.methods.alignment import CorpusAligner
from sercomp.methods.contract import access_of, fit_with, n_features_used, predict_sources, seeded, selects_features
from sercomp.methods.supervised import AdaptiveSVM

ROWS = np.arange(96)
Y, SPEAKER = ROWS % 2, ROWS // 8
NUMBERED = np.column_stack([ROWS, Y]).astype(float)


class Listener(RidgeClassifier):
    """Checks that the speakers it is told are those of its clips, and that it is scored on none of them."""

    def fit(self, X, y, speaker=None):
        self.heard_ = set(SPEAKER[X[:, 0].astype(int)])
        assert speaker is None or self.heard_ == set(speaker)
        self.was_told_ = speaker is not None
        return super().fit(X, y)

    def decision_function(self, X):
        assert not self.heard_ & set(SPEAKER[X[:, 0].astype(int)])
        return super().decision_function(X)


def selecting():
    return Pipeline([("select", SelectKBest()), ("svm", RidgeClassifier())])


@pytest.mark.parametrize("cv", [None, 3, 50, GroupKFold(3), LeaveOneGroupOut()], ids=repr)
@pytest.mark.parametrize("kind", [GridSearchCV, RandomizedSearchCV, HalvingGridSearchCV])
@pytest.mark.filterwarnings("ignore:The total space of parameters")
def test_a_search_keeps_speakers_apart_and_tells_each_candidate_its_own(kind, cv):
    settings = {"min_resources": 90, "return_train_score": False} if kind is HalvingGridSearchCV else {}
    search = kind(Listener(), {"alpha": [0.1]}, error_score="raise", **settings).set_params(cv=cv)
    with sklearn.config_context(enable_metadata_routing=True):
        fit_with(search, NUMBERED, Y, speaker=SPEAKER)
    assert search.best_score_ == 1
    assert search.best_estimator_.was_told_
    assert search.cv is cv
    assert type(search.estimator) is Listener


@pytest.mark.parametrize(
    "method",
    [
        make_pipeline(
            StandardScaler(with_mean=False, with_std=False), GridSearchCV(Listener(), {}, error_score="raise")
        ),
        make_pipeline(RFECV(Listener(), min_features_to_select=2), RidgeClassifier()),
        CalibratedClassifierCV(Listener()),
    ],
    ids=["search as a step", "RFECV", "calibration"],
)
@pytest.mark.filterwarnings("ignore:Found min_features_to_select")
def test_so_does_any_step_with_a_cv(method):
    assert list(fit_with(method, NUMBERED, Y, speaker=SPEAKER).classes_) == [0, 1]
    with pytest.raises(AssertionError):
        fit_with(method, NUMBERED, Y)


def test_a_search_scores_as_scikit_learn_does_when_given_the_groups(toy):
    grid, speaker = {"select__k": [2, 4, 8]}, toy.column("person")
    ours = fit_with(GridSearchCV(selecting(), grid), toy.X, toy.y, speaker=speaker)
    theirs = GridSearchCV(selecting(), grid, cv=StratifiedGroupKFold()).fit(toy.X, toy.y, groups=speaker)
    np.testing.assert_array_equal(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    np.testing.assert_array_equal(ours.predict(toy.X), theirs.predict(toy.X))
    assert n_features_used(ours, 16) == theirs.best_params_["select__k"]


def test_a_search_over_a_selection_gets_a_control_of_the_winners_size(toy):
    methods = {"searched": GridSearchCV(selecting(), {"select__k": [4]}, cv=GroupKFold(3))}
    results = evaluate(["a", "b"], "d", methods, features=toy, seeds=1, jobs=1).results
    assert dict(zip(results["method"], results["n_features"], strict=True)) == {"searched": 4, "random-subset": 4}


class Undeclared(RidgeClassifier):
    def fit(self, X, y, X_target=None):
        return super().fit(X, y)


def test_the_steps_in_a_grid_are_checked_and_seeded():
    def swapping(**grid):
        return GridSearchCV(Pipeline([("select", "passthrough"), ("svm", RidgeClassifier())]), grid)

    assert not selects_features(swapping(svm__alpha=[1]))
    assert selects_features(swapping(select=["passthrough", SelectKBest()]))
    assert access_of(swapping(svm=[CorpusAligner()])) == "unlabelled"
    assert seeded(swapping(svm=[RandomForestClassifier()]), 7).param_grid["svm"][0].random_state == 7
    for search in (swapping(svm=[Undeclared()]), GridSearchCV(Undeclared(), {})):
        with pytest.raises(LeakError, match="must set access"):
            access_of(search)


def test_a_search_passes_the_whole_target_through_its_candidates_steps(toy):
    sources, target = toy.where(corpus="a"), toy.where(corpus="d")
    side = {"corpus": sources.column("corpus"), "speaker": sources.column("person"), "X_target": target.X}
    plain = make_pipeline(SelectKBest(k=4), CorpusAligner())
    search = fit_with(GridSearchCV(plain, {}, error_score="raise"), sources.X, sources.y, **side)
    plain = fit_with(plain, sources.X, sources.y, **side)
    np.testing.assert_array_equal(search.predict(target.X), plain.predict(target.X))
    expected = plain[-1].predict(plain[0].transform(sources.X), side["corpus"])
    np.testing.assert_array_equal(predict_sources(search, sources.X, side["corpus"]), expected)


def test_a_search_may_not_spend_labels():
    with pytest.raises(SercompError, match="budget of labels"):
        fit_with(GridSearchCV(AdaptiveSVM(), {}), NUMBERED, Y, X_target=NUMBERED, annotate=Y.take)


class OwnAdapter(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_domain):
        self.given_ = y, sample_domain
        return self

    def predict(self, X):
        return np.full(len(X), -1)


def test_a_method_that_takes_domains_gets_the_target_with_hidden_labels():
    assert access_of(OwnAdapter()) == "unlabelled"
    fitted = fit_with(OwnAdapter(), NUMBERED[:3], ["sad", "angry", "sad"], corpus=list("bba"), X_target=NUMBERED[:2])
    np.testing.assert_array_equal(fitted.estimator_.given_, [[1, 0, 1, -1, -1], [2, 2, 1, -1, -1]])
    with pytest.raises(SercompError, match="hidden labels"):
        fitted.predict(NUMBERED)
    with pytest.raises(SercompError, match="X_target"):
        fit_with(OwnAdapter(), NUMBERED, Y)


@pytest.fixture
def skada():
    # Importing it switches metadata routing on, which the context undoes.
    with sklearn.config_context(enable_metadata_routing=True):
        yield pytest.importorskip("skada")


def test_skada_answers_as_when_it_is_called_directly(toy, skada):
    source, target = toy.where(corpus="a"), toy.where(corpus="d")
    classes, codes = np.unique(source.y, return_inverse=True)
    domains = np.repeat([1, -1], [len(source), len(target)])
    direct = skada.CORAL().fit(np.vstack([source.X, target.X]), np.resize(codes, len(domains)), sample_domain=domains)
    ours = fit_with(skada.CORAL(), source.X, source.y, X_target=target.X)
    np.testing.assert_array_equal(ours.predict(target.X), classes[direct.predict(target.X)])


def test_skadas_pipelines_and_searches_run_under_evaluate(toy, skada):
    from skada.metrics import PredictionEntropyScorer
    from skada.model_selection import SourceTargetShuffleSplit

    def coral():
        return skada.CORAL(LogisticRegression())

    grid = {"coraladapter__reg": [0.1, 0.5]}
    methods = {
        "coral": coral(),
        "per domain": skada.make_da_pipeline(skada.PerDomain(StandardScaler()), LogisticRegression()),
        "after a step": make_pipeline(StandardScaler(), coral()),
        "searched": GridSearchCV(coral(), grid, cv=2),
        "own search": GridSearchCV(
            coral(), grid, cv=SourceTargetShuffleSplit(2, random_state=0), scoring=PredictionEntropyScorer()
        ),
    }
    results = evaluate(["a", "b"], "d", methods, features=toy, seeds=1, jobs=1).results
    assert list(results["access"]) == ["unlabelled"] * len(methods)
    assert results["uar"].min() > 0.3
    assert results["intra_uar"].min() > 0.5


def test_an_adapter_outside_skadas_pipeline_is_refused(toy, skada):
    with pytest.raises(SercompError, match="make_da_pipeline"):
        fit_with(make_pipeline(skada.CORALAdapter(), LogisticRegression()), toy.X, toy.y, X_target=toy.X)
