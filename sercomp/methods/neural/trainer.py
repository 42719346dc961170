"""The one training loop, for a whole encoder and for a small network on fixed features."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from sercomp.errors import SercompError
from sercomp.features.encoders.tuned import STOPPING, TRAINING, UNLABELLED
from sercomp.folders import replacing
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.neural.losses import Objective
from sercomp.methods.neural.plan import TrainingPlan


class Extractor(nn.Module):
    """What is trained. It turns rows of the table of clips into ``width`` features each."""

    width: int

    @abstractmethod
    def forward(self, rows: np.ndarray, rng: np.random.Generator | None) -> Tensor:
        """The features of some clips: augmented with ``rng``, or as they are without one."""

    def weights_changed(self) -> None:
        """Called whenever the weights have been updated or restored."""


class BalancedBatches:
    """Draws rows so that each corpus, and each class within it, fills its share of a batch to within one clip."""

    def __init__(self, rows: np.ndarray, corpus: np.ndarray, y: np.ndarray) -> None:
        strata = np.unique(np.column_stack([corpus, y]), axis=0, return_inverse=True)[1].ravel()
        self._rows, self._sizes = rows[strata.argsort(kind="stable")], np.bincount(strata)
        self._starts = self._sizes.cumsum() - self._sizes
        self._edges = np.bincount(strata, balanced_weights(y, corpus)).cumsum()[:-1]

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        strata = np.searchsorted(self._edges, (np.arange(size) + rng.random()) / size)
        return self._rows[self._starts[strata] + rng.integers(self._sizes[strata])]


class Trainer:
    """Trains an extractor under an `Objective`, and leaves it with the weights that did best on the stopping clips.

    Each step's randomness comes from the seed and the step's number alone, so a resumed run equals an unbroken one.

    Args:
        extractor: The module to train.
        clips: A table with ``role``, ``emotion``, ``corpus``, ``person`` and maybe ``gender``. Without stopping clips,
            the last step is kept. The emotion of an unlabelled clip is dropped unread.
        plan: The settings.

    Attributes:
        history: The losses of each step so far, and the stopping clips' loss and UAR at each check.
        kept_step: The step of the best check.
    """

    def __init__(self, extractor: Extractor, clips: pd.DataFrame, plan: TrainingPlan) -> None:
        self.extractor, self.plan = extractor, plan
        rows = {role: np.flatnonzero(clips["role"] == role) for role in (TRAINING, STOPPING, UNLABELLED)}
        labels = clips.assign(emotion=clips["emotion"].where(clips["role"] != UNLABELLED))
        weights = {name: weight for name, weight in extractor.named_parameters() if weight.requires_grad}
        self._device = next(iter(weights.values())).device
        self.objective = Objective(labels, extractor.width, plan).to(self._device)
        self._batches = {
            role: BalancedBatches(own, self.objective.corpora[own], self.objective.emotions[own])
            for role, own in rows.items()
            if len(own)
        }
        groups = [{"params": list(weights.values())}, {"params": list(self.objective.parameters())}]
        # No momentum: with it, DANN's extractor overshoots its adversary until the corpus is all that it encodes.
        self._optimiser = torch.optim.Adam(groups, betas=(0.0, 0.999), fused=True)
        self._weights = weights | dict(self.objective.named_parameters("objective"))
        on_cuda = self._device.type == "cuda"
        self._mixed = on_cuda if plan.mixed_precision is None else plan.mixed_precision
        self._half = torch.float16 if on_cuda and not torch.cuda.is_bf16_supported(False) else torch.bfloat16
        self._scaler = torch.amp.GradScaler(self._device.type, enabled=self._mixed and self._half == torch.float16)
        self._best: dict[str, Tensor] = {}
        self.history: list[dict[str, float]] = []
        self.kept_step = 0

    def train(self) -> None:
        for _ in self.steps():
            pass

    def steps(self) -> Iterator[bool]:
        """Train to the end. After each step it yields whether that was a check, the moment to `save`."""
        plan = self.plan
        while len(self.history) < min(plan.steps, self.kept_step + plan.patience * plan.check_every):
            self._update()
            is_check = len(self.history) % plan.check_every == 0 or len(self.history) == plan.steps
            if is_check:
                self._check()
            yield is_check
        self._restore(self._best)

    def _update(self) -> None:
        plan, step = self.plan, len(self.history)
        rng = np.random.default_rng([plan.seed, 1, step])
        rows = self._batches[TRAINING].draw(plan.batch_size, rng)
        if UNLABELLED in self._batches:
            unlabelled_rng = np.random.default_rng([plan.seed, 2, step])
            rows = np.concatenate([rows, self._batches[UNLABELLED].draw(plan.batch_size // 2, unlabelled_rng)])
        rate = min((step + 1) / (0.1 * plan.steps), (plan.steps - step) / (0.9 * plan.steps), 1)
        extractor_group, head_group = self._optimiser.param_groups
        extractor_group["lr"], head_group["lr"] = rate * plan.learning_rate, rate * plan.head_learning_rate
        with torch.enable_grad():
            loss, parts = self.objective(self._features(rows, rng), rows, step / plan.steps)
            self._require_finite(loss.item())
            self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        self.extractor.weights_changed()
        self.history.append({"step": step + 1, **parts})

    def _features(self, rows: np.ndarray, rng: np.random.Generator | None) -> Tensor:
        with torch.autocast(self._device.type, self._half, enabled=self._mixed):
            return self.extractor(rows, rng)

    @torch.no_grad()
    def _check(self) -> None:
        if STOPPING in self._batches:
            same_each_time = np.random.default_rng([self.plan.seed, 3])
            rows = np.unique(self._batches[STOPPING].draw(self.plan.stopping_clips, same_each_time))
            # A lone clip is doubled, because scores are standardised over at least two.
            rows = np.resize(rows, max(len(rows), 2))
            emotions = self.objective.emotions[rows]
            weights = balanced_weights(emotions, self.objective.corpora[rows])
            scores = self.objective.emotion_scores(self._features(rows, None)).log_softmax(dim=1).cpu().numpy()
            loss = float(-weights @ scores[np.arange(len(rows)), emotions])
            self._require_finite(loss)
            self.history[-1] |= {"stopping_loss": loss, "stopping_uar": float(weights @ (scores.argmax(1) == emotions))}
            if self.kept_step and loss >= self.history[self.kept_step - 1]["stopping_loss"]:
                return
            self._best = {name: weight.clone() for name, weight in self._weights.items()}
        self.kept_step = len(self.history)

    def _require_finite(self, loss: float) -> None:
        if not np.isfinite(loss):
            raise SercompError(f"Training diverged after {len(self.history)} steps. Lower the learning rate.")

    @torch.no_grad()
    def _restore(self, weights: dict[str, Tensor]) -> None:
        for name, weight in weights.items():
            self._weights[name].copy_(weight)
        self.extractor.weights_changed()

    def save(self, path: Path, run: str) -> None:
        """Write all that is needed to go on, whole or not at all. ``run`` tells this run from any other."""
        groups = {"now": self._weights, "best": self._best} | self._optimiser.state_dict()["state"]
        tensors = {f"{group}/{name}": own[name].detach().contiguous() for group, own in groups.items() for name in own}
        progress = {"history": self.history, "kept_step": self.kept_step, "scaler": self._scaler.state_dict()}
        with replacing(path) as scratch:
            save_file(tensors, scratch, {"run": run, "progress": json.dumps(progress)})

    def resume(self, path: Path, run: str) -> None:
        """Go on from a checkpoint of the same run."""
        groups: dict[str, dict[str, Any]] = {"best": {}}
        with safe_open(path, "pt") as stored:
            if (stored.metadata() or {}).get("run") != run:
                raise SercompError(
                    f"{path.parent} holds an unfinished run with other data or settings. Repeat that command to "
                    "finish it, or choose another folder."
                )
            progress = json.loads(stored.metadata()["progress"])
            for key in stored.keys():  # noqa: SIM118
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = stored.get_tensor(key).clone()
        self._restore(groups.pop("now"))
        self._best, self.history, self.kept_step = groups.pop("best"), progress["history"], progress["kept_step"]
        moments = {int(number): state for number, state in groups.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
        self._scaler.load_state_dict(progress["scaler"])
