"""DANN and its relatives on fixed features: a small network learns new features, and the usual SVM classifies them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import validate_data

from sercomp.errors import SercompError
from sercomp.features.encoders.tuned import TRAINING, UNLABELLED
from sercomp.methods.base import Target, checked_clips
from sercomp.methods.linear.gram import balanced_weights, weighted_scaler
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.neural.losses import seeded_linear
from sercomp.methods.neural.plan import ALIGNING_LOSSES, TrainingPlan
from sercomp.methods.neural.trainer import Extractor, Trainer
from sercomp.methods.splits import PerClip, as_groups


class _HiddenLayer(Extractor):
    def __init__(self, X: np.ndarray, width: int, dropout: float, rng: np.random.Generator) -> None:
        super().__init__()
        self.X, self.width, self.dropout = X, width, dropout
        self.layer = seeded_linear(X.shape[1], width, rng)

    def forward(self, rows: np.ndarray, rng: np.random.Generator | None) -> torch.Tensor:
        batch = self.X[rows]
        if rng and self.dropout:
            batch *= (rng.random(batch.shape, np.float32) >= self.dropout) / np.float32(1 - self.dropout)
        return self.layer(torch.from_numpy(batch)).tanh()


@dataclass(eq=False, repr=False)
class InvariantNetwork(TransformerMixin, BaseEstimator):
    """One tanh layer, trained to tell emotions under an auxiliary loss.

    It runs a fixed number of steps: stopping on source speakers would end the run before the corpora are aligned.

    Args:
        auxiliary: ``dann``, ``mmd``, ``lmmd``, ``gender``, ``speaker``, or None for emotion alone.
        use_target: Whether the first three also see unlabelled target clips, or only align the sources.
        strength: The auxiliary loss's weight.
        width: How many features it makes.
        dropout: The share of inputs dropped in training. For a linear model, 0.5 acts as a ridge penalty of 1.
        steps: Updates to make.
        batch_size: Source clips in each.
        learning_rate: Adam's peak rate.
        random_state: Seeds the weights, batches and dropout.

    Attributes:
        history_: The losses at each step.
    """

    auxiliary: str | None = "dann"
    use_target: bool = True
    strength: float = 1.0
    width: int = 128
    dropout: float = 0.5
    steps: int = 300
    batch_size: int = 96
    learning_rate: float = 2e-3
    random_state: int | None = 0

    @property
    def access(self) -> str:
        return "unlabelled" if self.use_target and self.auxiliary in ALIGNING_LOSSES else "none"

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        corpus: PerClip = None,
        speaker: PerClip = None,
        gender: PerClip = None,
        X_target: Target = None,
    ) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        if self.width < 1 or not 0 <= self.dropout < 1:
            raise SercompError("The width must be at least 1, and the dropout at least 0 and below 1.")
        corpus = as_groups(corpus, len(y))
        clips = pd.DataFrame({"role": TRAINING, "emotion": y, "corpus": corpus, "person": speaker, "gender": gender})
        clips["gender"] = clips["gender"].where(clips["gender"] != "unknown")
        scaler = weighted_scaler(X, balanced_weights(y, corpus))
        if self.access == "unlabelled":
            if X_target is None:
                raise SercompError(f"{self.auxiliary} needs unlabelled clips as X_target, or use_target=False.")
            X = np.vstack([X, checked_clips(self, X_target, np.float32)])
            target = pd.DataFrame({"role": UNLABELLED, "corpus": corpus.max() + 1}, range(len(X_target)))
            clips = pd.concat([clips, target], ignore_index=True)
        rng = np.random.default_rng(self.random_state)
        plan = TrainingPlan(
            steps=self.steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            head_learning_rate=self.learning_rate,
            auxiliary=self.auxiliary,
            strength=self.strength,
            seed=int(rng.integers(2**31)),
        )
        hidden = _HiddenLayer(scaler.transform(X), self.width, self.dropout, rng)
        trainer = Trainer(hidden, clips, plan)
        trainer.train()
        self.history_ = pd.DataFrame(trainer.history)
        self.coef_ = hidden.layer.weight.detach().numpy() / scaler.scale_
        self.intercept_ = hidden.layer.bias.detach().numpy() - self.coef_ @ scaler.mean_
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.tanh(checked_clips(self, X) @ self.coef_.T + self.intercept_)


def learn_then_classify(auxiliary: str | None, **settings: Any) -> Pipeline:
    return Pipeline([("network", InvariantNetwork(auxiliary, **settings)), ("svm", LeastSquaresSVM())])


def plain_network() -> Pipeline:
    """The control for all the others: the same network with no auxiliary loss."""
    return learn_then_classify(None)
