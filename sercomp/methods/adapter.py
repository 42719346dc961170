"""Adapt to a new corpus in the way that its sources' rehearsals found safe, or decline."""

from dataclasses import dataclass, replace

import numpy as np

from sercomp.methods.adaptation_plan import AdaptationPlan, choose_plan
from sercomp.methods.blas import one_thread
from sercomp.methods.class_mix import FEWEST_CLIPS
from sercomp.methods.head import Head
from sercomp.methods.mix_gate import Declined
from sercomp.methods.mock_targets import Sources
from sercomp.methods.self_training import self_train
from sercomp.methods.source_summary import SourceSummary

#: Rehearsed on lone voices, the gate takes the speakers of a single emotion for several emotions.
FEWEST_SPEAKERS = 4


@dataclass(frozen=True, eq=False)
class Adapter:
    """Turns unlabelled clips into a classifier for their corpus.

    Attributes:
        sources: What self-training needs of them.
        plan: None when the sources allow no rehearsal, or none showed a gain worth its risk.
    """

    sources: SourceSummary
    plan: AdaptationPlan | None

    @classmethod
    @one_thread()
    def of(cls, sources: Sources, assume_even: bool = False, seed: int | None = 0) -> "Adapter":
        if not assume_even and sources.speaker is not None and len(set(sources.speaker)) < FEWEST_SPEAKERS:
            return cls(sources.summary(), None)
        rng = np.random.default_rng(seed)
        return cls(sources.summary(), choose_plan(sources.mock_targets(rng), assume_even, rng))

    def adapt(self, X_target: np.ndarray) -> Head:
        """Return the classifier for these clips, or raise `Declined` with the reason."""
        # A copy of a clip is no further evidence, and would confirm its twin's guess.
        X_target = np.array(list({row.tobytes(): row for row in X_target}.values()))
        if len(X_target) < FEWEST_CLIPS:
            raise Declined(f"that needs {FEWEST_CLIPS} different clips, and there are {len(X_target)}")
        if self.plan is None:
            raise Declined("no rehearsal on the sources showed a safe gain; train on more corpora or speakers")
        if self.plan.gate:
            self.plan.gate.require_mixed(self.sources.judge.scores(X_target))
        return replace(self_train(self.sources, X_target, self.plan.settings), temperature=self.plan.temperature)
