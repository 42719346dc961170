"""The interface that every encoder meets. Nothing here loads torch."""

import hashlib
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sercomp.errors import AudioError, SercompError, or_error, unknown_name

#: The encoder of the book, several times faster than a large one.
QUICK_ENCODER = "openai/whisper-small"
LARGE_ENCODER = "openai/whisper-large-v3-turbo"
DEFAULT_ENCODER = LARGE_ENCODER
#: Chosen on the development corpora by the study ``default-layers``. Other encoders take their middle layer.
CHOSEN_LAYERS = {LARGE_ENCODER: ("17-20",), "facebook/w2v-bert-2.0": ("4-14",)}
POOLINGS = {"mean": ("mean",), "mean-std": ("mean", "std")}
PRECISIONS = ("int8", "bfloat16", "float16", "float32", "exact")
#: A layer's number, or a range such as ``17-20``, whose layers are averaged.
Layer = int | str
Vectors = dict[str, np.ndarray]


@dataclass(frozen=True)
class EncoderChoice:
    """Which features a user asks for.

    Attributes:
        name: A hub name, a local folder or a hand-crafted set. Names joined by ``+`` stand side by side.
        layers: Layers to pool, counted from 1; 0 is the input to the first. A range such as ``"17-20"`` gives the
            mean of its layers. None takes the encoder's usual ones.
        pooling: ``mean`` or ``mean-std``, over time.
        device: A torch device. None takes CUDA when there is one.
        precision: ``int8``, ``bfloat16``, ``float16``, ``float32`` or ``exact``. None takes the device's fastest.
    """

    name: str = DEFAULT_ENCODER
    layers: tuple[Layer, ...] | None = None
    pooling: str = "mean"
    device: str | None = None
    precision: str | None = None

    def __post_init__(self) -> None:
        if self.pooling not in POOLINGS:
            raise unknown_name("pooling", self.pooling, POOLINGS)
        if self.precision and self.precision not in PRECISIONS:
            raise unknown_name("precision", self.precision, PRECISIONS)
        if self.layers is not None:
            spans = dict.fromkeys(map(span_of, self.layers))
            layers = tuple(span[0] if len(span) == 1 else f"{span[0]}-{span[-1]}" for span in spans)
            object.__setattr__(self, "layers", layers)

    @classmethod
    def of(cls, encoder: "EncoderChoice | str | Path") -> "EncoderChoice":
        """The choice itself, or a name's default one."""
        return encoder if isinstance(encoder, EncoderChoice) else cls(str(encoder))

    def parts(self) -> list["EncoderChoice"]:
        """The encoders that stand side by side. Each name may end in layers of its own, as ``NAME:4,6-8``."""
        if "+" not in self.name or Path(self.name).exists():
            return [self]
        if self.layers:
            raise SercompError(f"Give each encoder of {self.name} its own layers, as in NAME:6+NAME:4-14.")
        parts = [part.strip().partition(":") for part in self.name.split("+")]
        if folders := [name for name, _, _ in parts if not name or Path(name).exists()]:
            raise SercompError(f"Only hub names and hand-crafted sets can stand side by side, not {folders[0]!r}.")
        return [
            replace(self, name=name, layers=tuple(layers.split(",")) if layers else None) for name, _, layers in parts
        ]


def span_of(layer: Layer) -> range:
    found = re.fullmatch(r"(-?\d{1,3})(?: ?[-–] ?(\d{1,3}))?", str(layer))
    if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise SercompError(f"{layer!r} is neither a layer's number nor a range such as 17-20.")
    return span


def block_names(layers: Iterable[Layer], pooling: str) -> tuple[str, ...]:
    """Names such as ``layer6.mean``: one block of features for each layer or range, and each statistic."""
    return tuple(f"layer{layer}.{statistic}" for layer in layers for statistic in POOLINGS[pooling])


def joined_blocks(parts: Iterable[Any]) -> dict[str, Any]:
    """The blocks of encoders that stand side by side, under names such as ``2:layer6.mean``."""
    return {f"{place}:{name}": block for place, blocks in enumerate(parts, 1) for name, block in blocks.items()}


class Encoder(ABC):
    """Turns one clip's speech into named blocks of features.

    Attributes:
        blocks: The names of the blocks that `encode` returns.
        identity: What the features are, besides the speech and the block's name. Packs and models store it.
        libraries: The distributions whose version can change the values.
        clips_at_once: How many clips `encode_each` likes to be given.
    """

    blocks: tuple[str, ...]
    identity: dict[str, Any]
    libraries: tuple[str, ...] = ()
    precision = "exact"
    clips_at_once = 1

    @abstractmethod
    def encode(self, speech: np.ndarray) -> Vectors:
        """Return a float32 vector per block for 16 kHz speech. Threads may call it at the same time."""

    def encode_each(self, speeches: Sequence[np.ndarray]) -> Iterator[Vectors | AudioError]:
        """Yield what `encode` gives for each clip, or why that clip is unusable."""
        return (or_error(self.encode, speech) for speech in speeches)

    def implementation(self) -> dict[str, Any]:
        """How this installation computes the features. It keys the cache, but a pack or model serves with any."""
        own_file = getattr(sys.modules.get(type(self).__module__), "__file__", None)
        return {"precision": self.precision, "code": _code_digest(own_file, self.libraries)}


@cache
def _code_digest(own_file: str | None, libraries: tuple[str, ...]) -> str:
    package = Path(__file__).parents[1]
    files = [
        *sorted(package.glob("features/encoders/*.py")),
        package / "audio/speech.py",
        package / "audio/synthesis.py",
    ]
    files += [Path(own_file)] if own_file and Path(own_file).is_file() else []
    versions = [version(name) for name in ("silero-vad", "soxr", *libraries)]
    return hashlib.sha256(repr((versions, [path.read_bytes() for path in files])).encode()).hexdigest()[:20]
