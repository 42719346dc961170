import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC

from sercomp.methods.linear.head import linear_head
from sercomp.methods.linear.svm import LeastSquaresSVM


def test_weights_are_the_classifiers_own_also_past_one_batch_of_probes():
    rng = np.random.default_rng(0)
    X, y = rng.normal(50, 3, (80, 600)).astype("f4"), np.arange(80) % 3
    X[:, 7] = 1
    svm = LeastSquaresSVM(1.0).fit(X, y)
    head = linear_head(svm, X)
    np.testing.assert_allclose(head.weights, svm.coef_.T, atol=1e-10)
    np.testing.assert_allclose(head.intercepts, svm.intercept_, atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(copy=False), PCA(8), LogisticRegression()),
        make_pipeline(SelectKBest(k=5), LinearDiscriminantAnalysis()),
    ],
)
def test_a_linear_pipeline_folds_into_one_matrix(toy, estimator, n_classes):
    clips = toy.where(emotion=np.unique(toy.y)[:n_classes])
    known, new = clips.where(corpus=["a", "b"]), clips.where(corpus="d")
    fitted = estimator.fit(known.X.copy(), known.y)
    head = linear_head(fitted, known.X)
    assert np.array_equal(fitted.classes_[head.probabilities(new.X).argmax(axis=1)], fitted.predict(new.X.copy()))


@pytest.mark.parametrize("estimator", [SVC(), make_pipeline(Normalizer(), LogisticRegression())])
def test_anything_else_has_no_head(toy, estimator):
    assert linear_head(estimator.fit(toy.X, toy.y), toy.X) is None


def test_a_classifier_that_ignores_its_scores_has_no_head(toy):
    class Contrary(LogisticRegression):
        def predict(self, X):
            return self.classes_[self.decision_function(X).argmin(axis=1)]

    assert linear_head(Contrary().fit(toy.X, toy.y), toy.X) is None
