import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

from sercomp.methods.neural.losses import (
    ADVERSARY_PENALTY,
    BANDWIDTHS,
    Objective,
    ganin_schedule,
    mmd,
    reverse_gradient,
)
from sercomp.methods.neural.plan import TrainingPlan

CLIPS = pd.DataFrame({"emotion": list("xyxyxyxy"), "corpus": list("aaaabbbb"), "gender": list("ffffmmmm")})


def test_reversal_keeps_the_values_and_flips_and_scales_the_gradient():
    features = torch.tensor([1.0, -2.0], requires_grad=True)
    reversed_features = reverse_gradient(features, 0.3)
    reversed_features.square().sum().backward()
    assert torch.equal(reversed_features, features)
    torch.testing.assert_close(features.grad, -0.3 * 2 * features.detach())


def test_dann_trains_its_head_as_a_multitask_head_but_sends_the_extractor_the_opposite():
    gradients = {}
    for auxiliary in ("dann", "gender"):
        features = torch.tensor(np.random.default_rng(0).normal(size=(8, 5)), dtype=torch.float32, requires_grad=True)
        objective = Objective(CLIPS, 5, TrainingPlan(auxiliary=auxiliary))
        objective(features, np.arange(8), progress=0.1)[0].backward()
        head = objective.auxiliary_head[0].weight
        gradients[auxiliary] = features.grad, head.grad - (auxiliary == "dann") * 2 * ADVERSARY_PENALTY * head
    assert ganin_schedule(0.1) == pytest.approx(np.tanh(0.5)) and gradients["gender"][0].abs().max() > 1e-3
    torch.testing.assert_close(gradients["dann"][0], -ganin_schedule(0.1) * gradients["gender"][0])
    torch.testing.assert_close(gradients["dann"][1], gradients["gender"][1])


def textbook_mmd(one, other, scale):
    def kernel(a, b):
        return np.mean([rbf_kernel(a, b, gamma=1 / (scale * width)) for width in BANDWIDTHS])

    return kernel(one, one) + kernel(other, other) - 2 * kernel(one, other)


@pytest.mark.parametrize("seed", range(3))
def test_mmd_and_lmmd_match_the_textbook_sums(seed):
    rng = np.random.default_rng(seed)
    X, first, y = rng.normal(size=(30, 4)), np.arange(30) < 18, np.arange(30) % 2
    y[0] = 2  # A class on one side only has nothing to be compared with.
    scale = euclidean_distances(X, squared=True).mean()
    by_class = [textbook_mmd(X[first & (y == c)], X[~first & (y == c)], scale) for c in (0, 1)]
    arguments = torch.tensor(X), torch.tensor(first)
    assert mmd(*arguments).item() == pytest.approx(textbook_mmd(X[first], X[~first], scale))
    assert mmd(*arguments, torch.tensor(np.eye(3)[y])).item() == pytest.approx(np.mean(by_class))
