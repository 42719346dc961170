"""The feature pack: ready-made features of the redistributable corpora, one ``.npz`` file for each and each encoder."""

import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sercomp.corpora.registry import CORPORA
from sercomp.corpora.table import TEXT_COLUMNS
from sercomp.errors import SercompError, unknown_name
from sercomp.features.encoder import DEFAULT_ENCODER, EncoderChoice, block_names
from sercomp.features.featureset import FeatureSet
from sercomp.folders import replacing

PACK_FOLDER = Path(__file__).parent / "packed"
PACK_FORMAT = 1
PACKED_CORPORA = ("emodb", "ravdess", "cremad", "tess", "nemo")
PACKED_LAYERS = (4, 5, 6, 7)
#: The middle of Whisper-small's twelve layers.
DEFAULT_LAYER = 6
LARGER_ENCODER = "openai/whisper-medium"


class Packed(NamedTuple):
    """What the pack holds of an encoder, and how its files end."""

    middle_layer: int
    layers: tuple[int, ...]
    suffix: str


PACKED_ENCODERS = {
    DEFAULT_ENCODER: Packed(DEFAULT_LAYER, PACKED_LAYERS, ".npz"),
    LARGER_ENCODER: Packed(12, (12,), ".whisper-medium.npz"),
}


def is_packed(choice: EncoderChoice) -> bool:
    packed = PACKED_ENCODERS.get(choice.name)
    return packed is not None and choice.pooling == "mean" and set(choice.layers or ()) <= set(packed.layers)


def read_pack(
    name: str, layers: Iterable[int] | None = None, folder: Path = PACK_FOLDER, encoder: str = DEFAULT_ENCODER
) -> FeatureSet:
    """Return every packed clip of a corpus, with the mean-pooled features of some layers, or of the middle one."""
    if name not in PACKED_CORPORA:
        raise unknown_name("packed corpus", name, PACKED_CORPORA)
    packed = PACKED_ENCODERS[encoder]
    with np.load(folder / f"{name}{packed.suffix}") as stored:
        card = json.loads(stored["card"].tobytes())
        if card["format"] != PACK_FORMAT:
            raise SercompError(f"The pack of {name} has format {card['format']}; upgrade sercomp to read it.")
        clips = pd.read_csv(io.BytesIO(stored["clips"].tobytes()), dtype=dict.fromkeys(TEXT_COLUMNS, str))
        blocks = {}
        for block in block_names((packed.middle_layer,) if layers is None else tuple(layers), "mean"):
            lowest, step = stored[f"{block}.grid"]
            blocks[block] = stored[block] * step + lowest
    return FeatureSet(clips, blocks, card["recipe"], tuple(card["notes"]))


def write_pack(features: FeatureSet, folder: Path = PACK_FOLDER, encoder: str = DEFAULT_ENCODER) -> Path:
    """Store one corpus's features at 8 bits each, with its labels, licence and credit, and no file path."""
    (name,) = features.corpora
    corpus = CORPORA[name]
    card = {
        "format": PACK_FORMAT,
        "corpus": corpus.title,
        "licence": corpus.licence,
        "credit": corpus.credit,
        "source": corpus.source,
        "encoder": encoder,
        "recipe": features.recipe,
        "notes": features.notes,
    }
    arrays = {
        "card": np.frombuffer(json.dumps(card, indent=1).encode(), np.uint8),
        "clips": np.frombuffer(features.clips.assign(path=None).to_csv(index=False).encode(), np.uint8),
    }
    for block, values in features.blocks.items():
        lowest, step = values.min(axis=0), np.maximum(np.ptp(values, axis=0), 1e-12) / 255
        arrays[block] = np.rint((values - lowest) / step).astype(np.uint8)
        arrays[f"{block}.grid"] = np.stack([lowest, step])
    path = folder / f"{name}{PACKED_ENCODERS[encoder].suffix}"
    with replacing(path) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, **arrays)
    return path
