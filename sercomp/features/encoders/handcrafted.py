"""What the hand-crafted feature sets share: one block of named statistics, and no layers."""

from abc import abstractmethod

import numpy as np

from sercomp.errors import AudioError, SercompError
from sercomp.features.encoder import Encoder, EncoderChoice


class HandCraftedEncoder(Encoder):
    """A fixed set of acoustic statistics.

    Attributes:
        feature_names: What each feature measures, in order.
    """

    feature_names: list[str]

    def __init__(self, choice: EncoderChoice) -> None:
        if choice.layers is not None:
            raise SercompError(f"{choice.name} is a hand-crafted set and has no layers. Leave --layers out.")
        if choice.pooling != EncoderChoice.pooling:
            raise SercompError(f"{choice.name} brings its own statistics over time. Leave --pooling out.")
        self.choice = choice
        self.blocks = (choice.name,)

    @abstractmethod
    def measure(self, speech: np.ndarray) -> np.ndarray:
        """Return a value for each of `feature_names`."""

    def encode(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        vector = self.measure(speech).astype(np.float32)
        if not np.isfinite(vector).all():
            raise AudioError(f"its {self.choice.name} features cannot be measured")
        return {self.choice.name: vector}
