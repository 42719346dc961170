"""The feature pack: ready-made features of the redistributable corpora, one ``.npz`` file each."""

import io
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from sercomp.corpora.registry import CORPORA
from sercomp.corpora.table import TEXT_COLUMNS
from sercomp.errors import SercompError, unknown_name
from sercomp.features.encoder import DEFAULT_ENCODER, block_names
from sercomp.features.featureset import FeatureSet
from sercomp.folders import replacing

PACK_FOLDER = Path(__file__).parent / "packed"
PACK_FORMAT = 1
PACKED_CORPORA = ("emodb", "ravdess", "cremad", "tess", "nemo")
PACKED_LAYERS = (4, 5, 6, 7)
#: The middle of Whisper-small's twelve layers.
DEFAULT_LAYER = 6


def read_pack(name: str, layers: Iterable[int] = (DEFAULT_LAYER,), folder: Path = PACK_FOLDER) -> FeatureSet:
    """Return every packed clip of a corpus, with the mean-pooled features of some layers."""
    if name not in PACKED_CORPORA:
        raise unknown_name("packed corpus", name, PACKED_CORPORA)
    with np.load(folder / f"{name}.npz") as stored:
        card = json.loads(stored["card"].tobytes())
        if card["format"] != PACK_FORMAT:
            raise SercompError(f"The pack of {name} has format {card['format']}; upgrade sercomp to read it.")
        clips = pd.read_csv(io.BytesIO(stored["clips"].tobytes()), dtype=dict.fromkeys(TEXT_COLUMNS, str))
        blocks = {}
        for block in block_names(tuple(layers), "mean"):
            lowest, step = stored[f"{block}.grid"]
            blocks[block] = stored[block] * step + lowest
    return FeatureSet(clips, blocks, card["recipe"], tuple(card["notes"]))


def write_pack(features: FeatureSet, folder: Path = PACK_FOLDER) -> Path:
    """Store one corpus's features at 8 bits each, with its labels, licence and credit, and no file path."""
    (name,) = features.corpora
    corpus = CORPORA[name]
    card = {
        "format": PACK_FORMAT,
        "corpus": corpus.title,
        "licence": corpus.licence,
        "credit": corpus.credit,
        "source": corpus.source,
        "encoder": DEFAULT_ENCODER,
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
    path = folder / f"{name}.npz"
    with replacing(path) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, **arrays)
    return path
