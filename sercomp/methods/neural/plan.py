"""The settings of a training run. Nothing here loads torch."""

from dataclasses import dataclass
from math import inf

from sercomp.errors import SercompError, unknown_name

#: Losses that make corpora alike, and so can use unlabelled clips.
ALIGNING_LOSSES = ("dann", "mmd", "lmmd")
AUXILIARY_LOSSES = (*ALIGNING_LOSSES, "gender", "speaker")
_FEWEST = {"steps": 1, "batch_size": 4, "check_every": 1, "patience": 1, "stopping_clips": 4, "seed": 0}


@dataclass(frozen=True)
class TrainingPlan:
    """How to train. The defaults are for fine-tuning an encoder.

    Attributes:
        steps: The most updates to make.
        batch_size: Labelled clips in a step. Half as many unlabelled ones are added when there are any.
        learning_rate: The extractor's peak rate, reached after a tenth of the steps and falling to 0.
        head_learning_rate: The same for the heads, which start untrained.
        auxiliary: One of `AUXILIARY_LOSSES`, or None.
        strength: The auxiliary loss's weight.
        check_every: Steps between checks on the stopping speakers. Each check is also a checkpoint.
        patience: Stop after this many checks without a lower loss.
        stopping_clips: About how many clips a check scores, at most.
        mixed_precision: None uses it on CUDA only.
        seed: Seeds the heads, the batches and the augmentation.
    """

    steps: int = 300
    batch_size: int = 16
    learning_rate: float = 1e-4
    head_learning_rate: float = 2e-3
    auxiliary: str | None = None
    strength: float = 1.0
    check_every: int = 25
    patience: int = 4
    stopping_clips: int = 200
    mixed_precision: bool | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.auxiliary is not None and self.auxiliary not in AUXILIARY_LOSSES:
            raise unknown_name("auxiliary loss", self.auxiliary, AUXILIARY_LOSSES)
        for name, fewest in _FEWEST.items():
            if getattr(self, name) < fewest:
                raise SercompError(f"The {name.replace('_', ' ')} must be at least {fewest}.")
        if not (0 < self.learning_rate < inf and 0 < self.head_learning_rate < inf and 0 <= self.strength < inf):
            raise SercompError("Learning rates must be above 0, and the strength 0 or more.")
