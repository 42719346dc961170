"""Decline batches that show label shift, by limits that are set on batches simulated from the sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from sercomp.errors import SercompError
from sercomp.methods.self_training.label_shift import LabelShiftTest
from sercomp.methods.self_training.pseudo_targets import ALONE, FAIR, PERTURBATIONS, PseudoTarget, stacked

#: The share of simulated fair samples that look too uneven, and of single classes that look like several.
ERROR_RATE = 0.1
#: Adapting to a single class is ruinous. However easy the sources, the odds against that must be 100 to 1.
_LOOSEST_SINGLE_LIMIT = float(np.log(0.01))


class Declined(SercompError):
    """Adapting to these clips might do harm."""


@dataclass(frozen=True, eq=False)
class LabelShiftGate:
    """A test, and the most evidence of an uneven class prior and of a single class that a batch may show."""

    test: LabelShiftTest
    uneven_limit: float
    single_limit: float

    def require_mixed(self, scores: np.ndarray) -> None:
        """Raise `Declined` unless the unadapted classifier's scores of a batch pass."""
        uneven, single = self.test.evidence(scores)
        if uneven > self.uneven_limit:
            raise Declined("the emotions do not look evenly mixed, and adapting could then do harm")
        if single > self.single_limit:
            raise Declined("the clips do not fall into separate emotions, and adapting would invent some")


def validate_gate(targets: Sequence[PseudoTarget], batches: pd.DataFrame) -> tuple[LabelShiftGate, np.ndarray]:
    """The gate, and which of the `simulated_batches` it lets through."""
    seen = [_scores_per_perturbation(target, number % len(target.pools)) for number, target in enumerate(targets)]
    # A test that had learnt from the source that it judges would see through it too easily.
    tests = [LabelShiftTest.of(chain.from_iterable(seen[:own] + seen[own + 1 :] or seen)) for own in range(len(seen))]
    uneven, single = np.hstack(
        [tests[source].evidence(targets[source].others.judge.scores(X)) for source, X, _ in stacked(targets, batches)]
    )
    uneven_limit = float(np.quantile(uneven[batches["prior"] == FAIR], 1 - ERROR_RATE))
    single_limit = min(float(np.quantile(single[batches["prior"] == ALONE], ERROR_RATE)), _LOOSEST_SINGLE_LIMIT)
    gate = LabelShiftGate(LabelShiftTest.of(chain.from_iterable(seen)), uneven_limit, single_limit)
    return gate, (uneven <= uneven_limit) & (single <= single_limit)


def _scores_per_perturbation(target: PseudoTarget, special: int) -> list[tuple[np.ndarray, np.ndarray]]:
    perturbed = (target.features(np.arange(len(target.codes)), kind, special) for kind in PERTURBATIONS)
    return [(target.others.judge.scores(X), target.codes) for X in perturbed]
