import numpy as np
import pandas as pd
import pytest
import torch

from sercomp.errors import SercompError
from sercomp.methods.neural.losses import seeded_linear
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.methods.neural.trainer import BalancedBatches, Extractor, Trainer


class Linear(Extractor):
    width = 4

    def __init__(self, X):
        super().__init__()
        self.X, self.layer, self.trained_on = X, seeded_linear(X.shape[1], 4, np.random.default_rng(0)), set()

    def forward(self, rows, rng):
        self.trained_on.update(rows if rng else [])
        return self.layer(torch.tensor(self.X[rows]))


def misleading(**settings):
    """A trainer whose stopping clips have the opposite labels, so that its first check is its best."""
    X = np.random.default_rng(0).normal(size=(80, 3)).astype("f4")
    stopping = np.arange(80) >= 60
    clips = pd.DataFrame({"role": np.where(stopping, "stopping", "training"), "emotion": (X[:, 0] > 0) ^ stopping})
    plan = TrainingPlan(**{"steps": 100, "learning_rate": 0.01, "check_every": 5, "patience": 3} | settings)
    return Trainer(Linear(X), clips.assign(corpus="a"), plan)


def test_every_batch_is_balanced_to_within_one_clip_and_every_clip_is_drawn():
    corpus, y = np.repeat([0, 1], [200, 12]), np.concatenate([np.arange(200) < 190, np.arange(12) % 3])
    batches, rng = BalancedBatches(np.arange(212), corpus, y), np.random.default_rng(0)
    drawn = [batches.draw(14, rng) for _ in range(1000)]
    counts = np.array([np.bincount(2 * corpus[rows] + y[rows], minlength=5) for rows in drawn])
    assert np.abs(counts - 14 * np.array([1 / 4, 1 / 4, 1 / 6, 1 / 6, 1 / 6])).max() < 1
    assert len(np.unique(drawn)) == 212


def test_training_stops_early_returns_to_its_best_weights_and_never_learns_from_stopping_clips():
    trainer = misleading()
    at_checks = [trainer.extractor.layer.weight.clone() for is_check in trainer.steps() if is_check]
    assert (trainer.kept_step, len(trainer.history)) == (5, 20)
    assert torch.equal(trainer.extractor.layer.weight, at_checks[0]) and not torch.equal(*at_checks[:2])
    assert max(trainer.extractor.trained_on) < 60


def test_a_resumed_run_remembers_its_best_weights_and_its_patience(tmp_path):
    unbroken, broken, resumed = misleading(), misleading(), misleading()
    unbroken.train()
    for _ in zip(range(10), broken.steps(), strict=False):
        broken.save(tmp_path / "checkpoint", "run")
    resumed.resume(tmp_path / "checkpoint", "run")
    resumed.train()
    assert resumed.history == unbroken.history
    assert torch.equal(resumed.extractor.layer.weight, unbroken.extractor.layer.weight)


def test_divergence_is_an_error_and_not_a_model():
    with pytest.raises(SercompError, match="Lower the learning rate"):
        misleading(learning_rate=1e39).train()
