import numpy as np
import pytest
from sklearn.linear_model import MultiTaskLasso

from sercomp.methods.fstsl.row_sparse import RowSparseProblem


def problem_of(seed, n=60, d=25):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 1))
    Y = X[:, :4] @ rng.normal(size=(4, 3)) + rng.normal(size=(n, 3))
    return X, Y, RowSparseProblem(X.T @ X, X.T @ Y, np.sum(Y**2))


@pytest.mark.parametrize("n", [60, 15])
@pytest.mark.parametrize("share", [0.02, 0.3])
def test_agrees_with_multi_task_lasso_to_1e_4_also_with_more_features_than_rows(n, share):
    X, Y, problem = problem_of(0, n)
    penalty = share * problem.emptying_penalty
    lasso = MultiTaskLasso(penalty / (2 * n), fit_intercept=False, tol=1e-12, max_iter=10**5).fit(X, Y)
    P, _ = problem.solve(penalty, 1e-15, 5000)
    np.testing.assert_allclose(P, lasso.coef_.T, atol=1e-4)
    assert np.array_equal(P.any(axis=1), lasso.coef_.any(axis=0))


@pytest.mark.parametrize("seed", range(20))
def test_the_objective_is_the_true_one_and_never_rises_from_any_start(seed):
    X, Y, problem = problem_of(seed, n=10 + 5 * seed)
    rng = np.random.default_rng(seed)
    penalty = 10 ** rng.uniform(-3, -0.1) * problem.emptying_penalty
    P, objective = problem.solve(penalty, 1e-9, 200, rng.normal(size=(25, 3)) * (rng.random((25, 1)) < 0.5))
    assert np.diff(objective).max() <= 1e-12 * objective[0]
    assert objective[-1] == pytest.approx(np.sum((X @ P - Y) ** 2) + penalty * np.linalg.norm(P, axis=1).sum())


def test_the_emptying_penalty_is_where_the_first_row_enters():
    *_, problem = problem_of(1)
    rows = [problem.solve(share * problem.emptying_penalty, 1e-9, 99)[0].any(axis=1).sum() for share in (0.999, 1.001)]
    assert rows == [1, 0]
