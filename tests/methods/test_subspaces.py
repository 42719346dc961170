import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.methods.subspaces import AlignedSubspace, DiscriminantSubspace, NuisanceProjection, PrincipalSubspace


@pytest.mark.parametrize(
    ("method", "library"),
    [(PrincipalSubspace([5]), PCA(5)), (DiscriminantSubspace([0.3]), LinearDiscriminantAnalysis("eigen", 0.3))],
)
def test_projects_as_the_library_does(toy, method, library):
    scaled = method.fit(toy.X, toy.y).scaler_.transform(toy.X)
    np.testing.assert_allclose(method.project_(scaled), library.fit_transform(scaled, toy.y), atol=1e-3)


def test_a_slice_of_the_largest_alignment_is_skadas_smaller_one(toy):
    skada = pytest.importorskip("skada")
    source, target = (toy.where(corpus=name).X.astype(float) for name in "ab")
    (known, project), _ = AlignedSubspace()._learn(source, None, target, [4, 12])
    domains = np.repeat([1, -1], len(source))
    expected = skada.SubspaceAlignmentAdapter(4).fit_transform(np.vstack([source, target]), sample_domain=domains)
    np.testing.assert_allclose(np.vstack([known, project(target)]), expected, atol=1e-9)


def test_all_run_through_evaluate_with_their_access(toy):
    pytest.importorskip("skada")
    methods = {"pca": PrincipalSubspace(), "lda": DiscriminantSubspace(), "sa": AlignedSubspace()}
    results = evaluate(list("abc"), ["d"], methods, features=toy, seeds=1, measure_gap=False, jobs=1).results
    assert list(results["access"]) == ["none", "none", "unlabelled"]
    assert results["uar"].min() > 0.4


def test_alignment_refuses_to_fit_without_a_target(toy):
    with pytest.raises(SercompError, match="X_target"):
        AlignedSubspace().fit(toy.X, toy.y)


def test_the_nuisance_projection_removes_speakers_and_keeps_emotion():
    rng = np.random.default_rng(0)
    speaker, y = np.arange(400) // 40, np.arange(400) % 2
    X = rng.normal(0, 0.1, (400, 3)) + np.column_stack([y, rng.normal(size=10)[speaker], np.zeros(400)])
    projected = NuisanceProjection(1).fit(X, y, speaker).transform(X)
    assert np.bincount(speaker, projected[:, 1]).std() / 40 < 0.05
    assert np.corrcoef(projected[:, 0], y)[0, 1] > 0.95
