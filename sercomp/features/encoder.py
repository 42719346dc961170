"""The interface that every encoder meets. Nothing here loads torch."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sercomp.errors import unknown_name

#: The encoder of the book, several times faster than a large one.
QUICK_ENCODER = "openai/whisper-small"
DEFAULT_ENCODER = QUICK_ENCODER
POOLINGS = {"mean": ("mean",), "mean-std": ("mean", "std")}


@dataclass(frozen=True)
class EncoderChoice:
    """Which features a user asks for.

    Attributes:
        name: A hub name or a local folder.
        layers: Layers to pool, counted from 1; 0 is the input to the first. None takes the middle one.
        pooling: ``mean`` or ``mean-std``, over time.
        device: A torch device. None takes CUDA when there is one.
    """

    name: str = DEFAULT_ENCODER
    layers: tuple[int, ...] | None = None
    pooling: str = "mean"
    device: str | None = None

    def __post_init__(self) -> None:
        if self.pooling not in POOLINGS:
            raise unknown_name("pooling", self.pooling, POOLINGS)

    @classmethod
    def of(cls, encoder: "EncoderChoice | str | Path") -> "EncoderChoice":
        """The choice itself, or a name's default one."""
        return encoder if isinstance(encoder, EncoderChoice) else cls(str(encoder))


def block_names(layers: tuple[int, ...], pooling: str) -> tuple[str, ...]:
    """Names such as ``layer6.mean``: one block of features for each layer and statistic."""
    return tuple(f"layer{layer}.{statistic}" for layer in layers for statistic in POOLINGS[pooling])


class Encoder(ABC):
    """Turns one clip's speech into named blocks of features.

    Attributes:
        blocks: The names of the blocks that `encode` returns.
        identity: All that decides a block's values besides the speech and the block's name.
    """

    blocks: tuple[str, ...]
    identity: dict[str, Any]

    @abstractmethod
    def encode(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        """Return a float32 vector per block for 16 kHz speech. Threads may call it at the same time."""
