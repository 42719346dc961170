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
from sercomp.features.encoder import CHOSEN_LAYERS, LARGE_ENCODER, QUICK_ENCODER, EncoderChoice, Layer, block_names
from sercomp.features.featureset import FeatureSet

PACK_FOLDER = Path(__file__).parent / "packed"
PACK_FORMAT = 1
PACKED_CORPORA = ("emodb", "ravdess", "cremad", "tess", "nemo", "bangla", "korean")
PACKED_LAYERS = (4, 5, 6, 7)
_THINNED = ("tess", "nemo", "bangla")


class Packed(NamedTuple):
    """What the pack holds of an encoder, and how its files are named."""

    usual_layer: Layer
    layers: tuple[Layer, ...]
    suffix: str
    #: These keep only the usual four emotions.
    thinned: tuple[str, ...]
    has_degraded: bool = False


PACKED_ENCODERS = {
    QUICK_ENCODER: Packed(6, PACKED_LAYERS, "", _THINNED),
    LARGE_ENCODER: Packed(
        CHOSEN_LAYERS[LARGE_ENCODER][0],
        CHOSEN_LAYERS[LARGE_ENCODER],
        ".turbo",
        (*_THINNED, "cremad"),
        has_degraded=True,
    ),
}


def is_packed(choice: EncoderChoice) -> bool:
    packed = PACKED_ENCODERS.get(choice.name)
    return packed is not None and choice.pooling == "mean" and set(choice.layers or ()) <= set(packed.layers)


def pack_file(name: str, folder: Path, encoder: str, degraded: bool = False) -> Path:
    return folder / f"{name}{PACKED_ENCODERS[encoder].suffix}{'.degraded' * degraded}.npz"


def read_pack(
    name: str,
    layers: Iterable[Layer] | None = None,
    folder: Path = PACK_FOLDER,
    encoder: str = QUICK_ENCODER,
    degraded: bool = False,
) -> FeatureSet:
    """Return every packed clip of a corpus, or its ``degraded`` copies, with some layers or the usual one."""
    if name not in PACKED_CORPORA:
        raise unknown_name("packed corpus", name, PACKED_CORPORA)
    with np.load(pack_file(name, folder, encoder, degraded)) as stored:
        card = json.loads(stored["card"].tobytes())
        if card["format"] != PACK_FORMAT:
            raise SercompError(f"The pack of {name} has format {card['format']}; upgrade sercomp to read it.")
        clips = pd.read_csv(io.BytesIO(stored["clips"].tobytes()), dtype=dict.fromkeys(TEXT_COLUMNS, str))
        blocks = {}
        for block in block_names([PACKED_ENCODERS[encoder].usual_layer] if layers is None else layers, "mean"):
            lowest, step = stored[f"{block}.grid"]
            blocks[block] = stored[block] * step + lowest
    return FeatureSet(clips, blocks, card["recipe"], tuple(card["notes"]))


def packed_bytes(features: FeatureSet, encoder: str) -> bytes:
    """One corpus's file: its features at 8 bits each, with its labels, licence and credit, and no file path."""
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
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()
