"""Choose how to self-train by leave-one-corpus-out validation on the sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from sercomp.methods.linear.calibration import fit_temperature
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.self_training.batched import BatchStack
from sercomp.methods.self_training.gate import LabelShiftGate, validate_gate
from sercomp.methods.self_training.pseudo_targets import (
    ALONE,
    CLASS_PRIORS,
    FAIR,
    PseudoTarget,
    simulated_batches,
    stacked,
)
from sercomp.methods.self_training.solver import Settings, self_train

#: Each line is searched in turn, with the others at their best so far.
SEARCHED: tuple[dict[str, tuple[float, ...]], ...] = (
    {"balance": (0.0, 0.25, 0.5, 0.75, 1.0), "anchor": (0.0, 0.25, 0.5, 0.75)},
    {"penalty": (0.1, 0.3, 1.0, 3.0, 10.0)},
    {"target_share": (0.25, 0.5, 0.75)},
    {"softness": (0.1, 0.3, 1.0)},
    {"rounds": (3, 10, 30)},
)
_CALIBRATING_CLIPS = 1000


@dataclass(frozen=True, eq=False)
class AdaptationPlan:
    """All that validation decided. There is no gate when the class prior is assumed to be even."""

    settings: Settings
    gate: LabelShiftGate | None
    temperature: float


class BatchValidation:
    """The pseudo-targets' batches, ready to be adapted to under any settings.

    Attributes:
        batches: As `simulated_batches` gives them.
        gate: None when the class prior is assumed to be even, and only fair samples are drawn.
    """

    def __init__(self, targets: Sequence[PseudoTarget], batches: pd.DataFrame, assume_even: bool = False) -> None:
        self.batches = batches
        self.gate: LabelShiftGate | None
        self.gate, passed = (None, True) if assume_even else validate_gate(targets, batches)
        # No setting can rescue a single class that slips through the gate, so those have no say.
        adapted = batches[passed & (batches["prior"] != ALONE)]
        self._adapted = adapted.index
        self._stacks = [BatchStack(targets[source].others, X, codes) for source, X, codes in stacked(targets, adapted)]

    def outcomes(self, settings: Settings) -> pd.DataFrame:
        """The batches with their ``gain`` in UAR, which is 0 for a declined one."""
        gains = np.zeros(len(self.batches))
        gains[self._adapted] = [gain for stack in self._stacks for gain in stack.gains(settings)]
        return self.batches.assign(gain=gains)


def fair_gain(outcomes: pd.DataFrame) -> float:
    return float(outcomes.loc[outcomes["prior"] == FAIR, "gain"].mean())


def worst_loss(outcomes: pd.DataFrame) -> float:
    """The mean loss in the worst group. Groups are narrow, so that a gain in one hides no loss in another."""
    worst = min(outcomes.groupby(["prior", "perturbation", key])["gain"].mean().min() for key in ("source", "special"))
    return float(max(-worst, 0))


def choose_plan(targets: Sequence[PseudoTarget], assume_even: bool, rng: np.random.Generator) -> AdaptationPlan | None:
    """The plan whose `fair_gain` most exceeds its `worst_loss`, which does not count under ``assume_even``.

    There is none when no settings come out ahead, or when the targets cannot make up every class prior.
    """
    priors = [FAIR] if assume_even else list(CLASS_PRIORS)
    batches = simulated_batches(targets, priors, rng)
    if set(batches["prior"]) != set(priors):
        return None
    validation = BatchValidation(targets, batches, assume_even)

    @cache
    def merit(settings: Settings) -> float:
        outcomes = validation.outcomes(settings)
        return fair_gain(outcomes) - (0 if assume_even else worst_loss(outcomes))

    best = Settings()
    for line in SEARCHED:
        best = max([best, *(replace(best, **change) for change in ParameterGrid(line))], key=merit)
    return AdaptationPlan(best, validation.gate, _temperature(targets, best, rng)) if merit(best) > 0 else None


def _temperature(targets: Sequence[PseudoTarget], settings: Settings, rng: np.random.Generator) -> float:
    scores, labels = [], []
    for target in targets:
        n_each = min(*map(len, target.pools), _CALIBRATING_CLIPS // len(target.pools))
        rows = np.concatenate([rng.choice(pool, n_each, replace=False) for pool in target.pools])
        scores.append(self_train(target.others, target.X[rows], settings).scores(target.X[rows]))
        labels.append(target.codes[rows])
    codes, source = np.concatenate(labels), np.repeat(range(len(targets)), list(map(len, labels)))
    return fit_temperature(np.vstack(scores), codes, balanced_weights(codes, source))
