"""The training objective: emotion, plus one auxiliary loss that shapes the features."""

import math
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from sercomp.errors import SercompError
from sercomp.methods.neural.plan import ALIGNING_LOSSES, TrainingPlan

#: Kernel widths, as multiples of the mean squared distance in the batch.
BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)
#: On the adversary's squared weights. One that is free to become certain passes no gradient back.
ADVERSARY_PENALTY = 0.05
_HEAD_WIDTH = 128
_COLUMN_PREDICTED = {"dann": "corpus", "gender": "gender", "speaker": "person"}


def ganin_schedule(progress: float) -> float:
    """Rises from 0 to 1 as ``progress`` does, so that an untrained adversary does no harm."""
    return 2 / (1 + math.exp(-10 * progress)) - 1


def reverse_gradient(features: Tensor, weight: float) -> Tensor:
    """The same features, but their gradient is multiplied by ``-weight``."""
    return features.detach() - weight * (features - features.detach())


def mmd(features: Tensor, first: Tensor, memberships: Tensor | None = None) -> Tensor:
    """The squared maximum mean discrepancy between the clips marked ``first`` and the others.

    With a clips-by-classes array of ``memberships`` it is LMMD: the mean of that within each class on both sides.
    """
    lengths = features.square().sum(dim=1)
    distances = (lengths[:, None] + lengths - 2 * features @ features.T).clamp(min=0)
    scaled = distances / distances.detach().mean().clamp(min=1e-12)
    kernel = torch.stack([torch.exp(-scaled / width) for width in BANDWIDTHS]).mean(dim=0)
    memberships = features.new_ones(len(features), 1) if memberships is None else memberships
    one, other = memberships * first[:, None], memberships * ~first[:, None]
    shared = (one.sum(dim=0) > 1e-6) & (other.sum(dim=0) > 1e-6)
    contrast = one[:, shared] / one[:, shared].sum(dim=0) - other[:, shared] / other[:, shared].sum(dim=0)
    return (contrast * (kernel @ contrast)).sum() / shared.sum().clamp(min=1)


def seeded_linear(n_inputs: int, n_outputs: int, rng: np.random.Generator) -> nn.Linear:
    """A layer whose first weights come from ``rng`` and leave torch's global generator alone."""
    layer = nn.Linear(n_inputs, n_outputs, device="meta")
    weights = rng.uniform(-1, 1, (n_outputs, n_inputs)) / math.sqrt(n_inputs)
    layer.weight, layer.bias = nn.Parameter(torch.tensor(weights).float()), nn.Parameter(torch.zeros(n_outputs))
    return layer


class Objective(nn.Module):
    """The heads on top of an extractor, and their losses.

    Args:
        clips: The columns ``emotion`` (missing for an unlabelled clip), ``corpus``, ``person`` and maybe ``gender``.
        width: How many features the extractor gives.
        plan: Names the auxiliary loss and its strength.
    """

    def __init__(self, clips: pd.DataFrame, width: int, plan: TrainingPlan) -> None:
        super().__init__()
        self.plan, rng = plan, np.random.default_rng([plan.seed, 0])
        self.emotions, self.corpora = _codes(clips, "emotion"), _codes(clips, "corpus")
        if self.emotions.max() < 1:
            raise SercompError("The training clips are all of one class. Training needs at least two.")
        if (self.emotions < 0).any() and plan.auxiliary not in ALIGNING_LOSSES:
            raise SercompError(f"Unlabelled clips need one of these auxiliary losses: {', '.join(ALIGNING_LOSSES)}.")
        if plan.auxiliary in ALIGNING_LOSSES and self.corpora.max() < 1:
            raise SercompError(f"{plan.auxiliary} needs two corpora. Add a source, or unlabelled target clips.")
        self.emotion_head = seeded_linear(width, self.emotions.max() + 1, rng)
        # From zero, the head sends no random gradient into a pretrained extractor.
        nn.init.zeros_(self.emotion_head.weight)
        if plan.auxiliary in _COLUMN_PREDICTED:
            self.groups = _codes(clips, _COLUMN_PREDICTED[plan.auxiliary])
            if self.groups.max() < 1:
                raise SercompError(f"The {plan.auxiliary} head needs clips of at least two known {plan.auxiliary}s.")
            layers = seeded_linear(width, _HEAD_WIDTH, rng), seeded_linear(_HEAD_WIDTH, self.groups.max() + 1, rng)
            self.auxiliary_head = nn.Sequential(layers[0], nn.ReLU(), layers[1])

    def emotion_scores(self, features: Tensor) -> Tensor:
        return self.emotion_head(_standardised(features))

    def forward(self, features: Tensor, rows: np.ndarray, progress: float) -> tuple[Tensor, dict[str, float]]:
        """The loss to minimise on some clips' features, and its parts for the history."""
        features, plan = _standardised(features), self.plan
        emotions, scores = _on(features, self.emotions[rows]), self.emotion_head(features)
        emotion_loss = functional.cross_entropy(scores, emotions, ignore_index=-1)
        parts = {"emotion_loss": emotion_loss.item()}
        if plan.auxiliary is None:
            return emotion_loss, parts
        rising = plan.strength * ganin_schedule(progress)
        if plan.auxiliary == "dann":
            loss = self._head_loss(reverse_gradient(features, rising), rows)
            added = loss + ADVERSARY_PENALTY * sum(weight.square().sum() for weight in self.auxiliary_head.parameters())
        elif plan.auxiliary in ALIGNING_LOSSES:
            loss = self._discrepancy(features, rows, scores)
            added = rising * loss
        else:
            loss = self._head_loss(features, rows)
            added = plan.strength * loss
        return emotion_loss + added, parts | {"auxiliary_loss": loss.item()}

    def _head_loss(self, features: Tensor, rows: np.ndarray) -> Tensor:
        """Cross-entropy in which each group in the batch counts equally, and an unknown one not at all."""
        groups = self.groups[rows]
        weights = (groups >= 0) / np.bincount(groups + 1)[groups + 1]
        scores = self.auxiliary_head(features)
        losses = functional.cross_entropy(scores, _on(features, groups.clip(0)), reduction="none")
        return losses @ _on(features, (weights / max(weights.sum(), 1)).astype("f4"))

    def _discrepancy(self, features: Tensor, rows: np.ndarray, scores: Tensor) -> Tensor:
        """Between labelled and unlabelled clips or, when all are labelled, between each corpus and the rest."""
        emotions, corpora = self.emotions[rows], self.corpora[rows]
        memberships = None
        if self.plan.auxiliary == "lmmd":
            known = functional.one_hot(_on(features, emotions.clip(0)), scores.shape[1]).float()
            memberships = torch.where(_on(features, emotions >= 0)[:, None], known, scores.detach().softmax(dim=1))
        sides = [emotions < 0] if (emotions < 0).any() else [corpora == corpus for corpus in np.unique(corpora)]
        return torch.stack([mmd(features, _on(features, side), memberships) for side in sides]).mean()


def _standardised(features: Tensor) -> Tensor:
    """Z-score over the batch, so that shrinking the features is no way to make corpora look alike."""
    return functional.batch_norm(features.float(), None, None, training=True, eps=1e-8)


def _codes(clips: pd.DataFrame, column: str) -> np.ndarray:
    """Number a column's values from 0, with -1 where they are missing."""
    return pd.factorize(clips[column], sort=True)[0] if column in clips else np.full(len(clips), -1)


def _on(features: Tensor, values: Any) -> Tensor:
    return torch.as_tensor(values, device=features.device)
