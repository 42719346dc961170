import numpy as np
import pytest
import sklearn
from scipy.stats import zscore
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.methods.alignment import CorpusAligner


def test_zscoring_matches_scipy_in_each_corpus_and_survives_a_constant_feature(toy):
    corpus = toy.column("corpus")
    X = np.column_stack([toy.X, np.full(len(toy), 0.1)])
    scaled = CorpusAligner().fit(X, toy.y, corpus, X_target=X).align(X, corpus)
    for name in toy.corpora:
        np.testing.assert_allclose(scaled[corpus == name, :-1], zscore(toy.X[corpus == name]), atol=1e-5)
    np.testing.assert_allclose(scaled[:, -1], 0, atol=1e-9)


@pytest.mark.parametrize("shrinkage", [None, 0.5])
def test_a_studios_offset_and_gain_change_no_prediction(toy, shrinkage):
    sources, target = toy.where(corpus=["a", "b"]), toy.where(corpus="c").X.astype(float)
    moved = target * np.linspace(0.2, 5, target.shape[1]) + 40
    predictions = [
        CorpusAligner(shrinkage=shrinkage).fit(sources.X, sources.y, sources.column("corpus"), X_target=X).predict(X)
        for X in (target, moved)
    ]
    np.testing.assert_array_equal(*predictions)


def test_coral_matches_skada():
    rng = np.random.default_rng(0)
    source, target = (zscore(rng.normal(size=(200, 5)) @ rng.normal(size=(5, 5))) for _ in range(2))
    ours = CorpusAligner(LogisticRegression(), 0.5).fit(source, source[:, 0] > 0, X_target=target)
    with sklearn.config_context(enable_metadata_routing=True):
        adapter = pytest.importorskip("skada").CORALAdapter(reg=0.5)
        theirs = adapter.fit_transform(np.vstack([source, target]), sample_domain=np.repeat([1, -1], 200))
    np.testing.assert_allclose(ours.align(source, np.zeros(200, int)), theirs[:200], atol=1e-8)


def test_source_speakers_are_scaled_by_their_own_corpus_in_the_intra_corpus_test(toy):
    toy.X[toy.column("corpus") == "d"] += 50
    results = evaluate(["a", "b"], "d", ["corpus-zscore", "coral"], features=toy, seeds=1, jobs=1).results
    assert set(results["access"]) == {"unlabelled"} and results["intra_uar"].min() > 0.6


def test_too_few_target_clips_are_refused(toy):
    with pytest.raises(SercompError, match="at least 20 unlabelled"):
        CorpusAligner().fit(toy.X, toy.y, X_target=toy.X[:3])


@pytest.mark.parametrize(
    "classifier", [RandomForestClassifier(3), GradientBoostingClassifier(n_estimators=3)], ids=repr
)
def test_a_classifier_that_has_a_length_only_once_fitted_is_taken(toy, classifier):
    aligner = CorpusAligner(classifier)
    assert hasattr(aligner, "decision_function") == hasattr(classifier, "decision_function")
    assert type(aligner.fit(toy.X, toy.y, X_target=toy.X).classifier_) is type(classifier)
