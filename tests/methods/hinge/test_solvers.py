import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import LinearSVC

from sercomp.methods.hinge.solvers import dual_descent, pegasos


def problem(seed, n=120):
    rng = np.random.default_rng(seed)
    signs = rng.choice([-1.0, 1.0], n)
    return (rng.normal(size=(n, 8)) + 0.4 * signs[:, None]).astype("f4"), signs, rng


def liblinear(X, signs, costs):
    svm = LinearSVC(loss="hinge", fit_intercept=False, tol=1e-9, max_iter=10**6, random_state=0)
    return svm.fit(X, signs, sample_weight=costs).coef_[0]


@pytest.mark.parametrize("seed", range(5))
def test_with_no_old_model_dual_descent_is_liblinear_to_1e_4(seed):
    X, signs, rng = problem(seed)
    costs = rng.uniform(0.01, 0.2, len(X))
    assert dual_descent(X, signs, costs, tolerance=1e-7)[0] == pytest.approx(liblinear(X, signs, costs), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_with_an_old_model_it_matches_a_general_solver_of_the_primal_to_1e_4(seed):
    X, signs, rng = problem(seed, n=30)
    old, costs = rng.normal(size=30), np.full(30, 0.3)
    primal = minimize(
        lambda v: v[:8] @ v[:8] / 2 + costs @ v[8:],
        np.zeros(38),
        method="SLSQP",
        bounds=[(None, None)] * 8 + [(0, None)] * 30,
        constraints={"type": "ineq", "fun": lambda v: signs * (old + X @ v[:8]) - 1 + v[8:]},
        tol=1e-12,
    )
    assert dual_descent(X, signs, costs, old, tolerance=1e-7)[0] == pytest.approx(primal.x[:8], abs=1e-4)


def test_a_warm_start_reaches_the_same_answer():
    X, signs, _ = problem(0)
    costs = np.full(len(X), 0.05)
    warm, _ = dual_descent(X, signs, costs, tolerance=1e-7, start=dual_descent(X, signs, 10 * costs)[1])
    assert warm == pytest.approx(liblinear(X, signs, costs), abs=1e-4)


@pytest.mark.parametrize("first_step", [1, 2, 50])
def test_pegasos_is_the_posters_update_to_1e_9(first_step):
    X, signs, rng = problem(1)
    start, visits = rng.normal(size=8), rng.integers(len(X), size=300)
    w = start if first_step > 1 else np.zeros(8)
    for t, i in enumerate(visits, first_step):
        w = (1 - 1 / t) * w + (signs[i] * w @ X[i] < 1) * signs[i] * X[i].astype(float) / (0.1 * t)
    assert pegasos(start, X, signs, visits, 0.1, first_step) == pytest.approx(w, abs=1e-9)


def test_pegasos_comes_within_0_01_of_liblinears_optimum():
    X, signs, rng = problem(2)
    w = pegasos(np.zeros(8), X, signs, rng.integers(len(X), size=10**6), 0.1, 1)
    assert w == pytest.approx(liblinear(X, signs, np.full(len(X), 1 / (0.1 * len(X)))), abs=0.01)
