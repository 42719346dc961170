"""The network of Sridhar and Busso (2019), which learns from one label a clip or from listeners' votes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from sercomp.errors import SercompError
from sercomp.methods.base import checked_clips, checked_sources
from sercomp.methods.linear.gram import balanced_weights, weighted_scaler
from sercomp.methods.splits import PerClip


@dataclass(eq=False, repr=False)
class SoftLabelNetwork(ClassifierMixin, BaseEstimator):
    """Two hidden ReLU layers and a softmax, trained by Adam on the cross-entropy.

    The poster gives the layers and the optimiser. The rest is ours: standardised features, corpora and classes
    weighted equally, and a learning rate that falls linearly to zero, so that no stopping point has to be chosen.

    Args:
        hidden: The width of each hidden layer.
        epochs: Passes over the clips.
        batch_size: Clips in each step.
        learning_rate: Adam's step size at the start.
        random_state: Seeds the first weights and the order of the clips.
    """

    hidden: tuple[int, ...] = (1024, 1024)
    epochs: int = 8
    batch_size: int = 128
    learning_rate: float = 1e-3
    random_state: int | None = 0

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, votes: PerClip = None) -> Self:
        """Learn ``y``, or the shares of ``votes``: a row for each clip and a column for each sorted class."""
        X, codes = checked_sources(self, X, y, (np.float32, np.float64))
        if min(self.epochs, self.batch_size, *self.hidden) < 1:
            raise SercompError("The epochs, the batch size and each layer's width must be at least 1.")
        shares = np.eye(len(self.classes_))[codes] if votes is None else self._shares(votes, len(X))
        weights = balanced_weights(codes, corpus) * len(X)
        self.scaler_ = weighted_scaler(X, weights)
        self.layers_ = self._train(self.scaler_.transform(X), shares * weights[:, None])
        return self

    def _shares(self, votes: np.ndarray, n_clips: int) -> np.ndarray:
        votes = np.asarray(votes, float)
        if votes.shape != (n_clips, len(self.classes_)):
            names = ", ".join(map(str, self.classes_))
            raise SercompError(f"The votes need a row for each clip and a column for each of {names}, in that order.")
        if not (np.isfinite(votes).all() and (votes >= 0).all() and votes.any(axis=1).all()):
            raise SercompError("Every clip needs at least one vote, and no count may be missing or negative.")
        return votes / votes.sum(axis=1, keepdims=True)

    def _train(self, X: np.ndarray, weighted_shares: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        import torch
        from torch.nn import functional

        rng = np.random.default_rng(self.random_state)
        layers = [
            tuple(
                torch.tensor(rng.uniform(-1, 1, shape) / np.sqrt(n_in), dtype=torch.float32, requires_grad=True)
                for shape in ((n_out, n_in), (n_out,))
            )
            for n_in, n_out in pairwise((X.shape[1], *self.hidden, weighted_shares.shape[1]))
        ]
        inputs, targets = (torch.tensor(array, dtype=torch.float32) for array in (X, weighted_shares))
        n_batches = -(-len(X) // self.batch_size)
        batches = [rows for _ in range(self.epochs) for rows in np.array_split(rng.permutation(len(X)), n_batches)]
        optimiser = torch.optim.Adam([part for layer in layers for part in layer], self.learning_rate, fused=True)
        for step, rows in enumerate(batches):
            optimiser.param_groups[0]["lr"] = self.learning_rate * (1 - step / len(batches))
            signal = inputs[rows]
            for layer in layers[:-1]:
                signal = functional.linear(signal, *layer).relu()
            optimiser.zero_grad()
            functional.cross_entropy(functional.linear(signal, *layers[-1]), targets[rows]).backward()
            optimiser.step()
        return [(weights.detach().numpy().T, bias.detach().numpy()) for weights, bias in layers]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = checked_clips(self, X, (np.float32, np.float64))
        signal = self.scaler_.transform(X)
        for weights, bias in self.layers_[:-1]:
            signal = np.maximum(signal @ weights + bias, 0)
        weights, bias = self.layers_[-1]
        # In single precision, confident clips would all tie at 1.
        return softmax((signal @ weights + bias).astype(float), axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
