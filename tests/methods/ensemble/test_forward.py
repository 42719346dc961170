import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import fbeta_score

from sercomp.methods.ensemble.forward import ForwardSelection


@pytest.mark.parametrize(("n_classes", "beta"), [(2, 1.0), (4, 2.0), (6, 0.5)])
def test_every_candidate_scores_as_after_refitting_to_1e_12(n_classes, beta):
    rng = np.random.default_rng(n_classes)
    y = np.arange(180) % n_classes
    X = rng.normal(0, 0.7, (n_classes, 10))[y] + rng.normal(size=(180, 10)) + rng.normal(size=(180, 1))
    (X, X_new), (y, y_new) = np.split(X - X[:130].mean(axis=0), [130]), np.split(y, [130])
    y_new[:3] = -1
    targets = 2 * np.eye(n_classes)[y] - 1
    selection = ForwardSelection(X.T @ X + 5 * np.eye(10), targets.T @ X, targets.mean(0), X_new, y_new, 1, beta, 4)
    for feature in (7, 0, 3, 4):
        candidates = [j for j in range(10) if j not in selection.features]
        refitted = [
            RidgeClassifier(5).fit(X[:, columns], y).predict(X_new[:, columns])
            for columns in ([*selection.features, j] for j in candidates)
        ]
        expected = [fbeta_score(y_new == 1, predicted == 1, beta=beta) for predicted in refitted]
        np.testing.assert_allclose(selection.candidates()[0][candidates], expected, atol=1e-12)
        selection.add(feature)
    assert len(set(expected)) > 1
