import numpy as np
import pytest

from sercomp.methods.linear.gram import weighted_scaler


@pytest.mark.filterwarnings("error")
def test_constant_features_keep_their_scale_and_the_rest_get_their_weighted_deviation():
    rng = np.random.default_rng(0)
    weights = rng.dirichlet(np.ones(3000))
    X = np.column_stack([rng.normal(size=3000), np.tile(rng.normal(size=200), (3000, 1))])
    deviation = np.sqrt(np.cov(X[:, 0], aweights=weights, ddof=0))
    assert weighted_scaler(X, weights).scale_ == pytest.approx([deviation, *np.ones(200)])
