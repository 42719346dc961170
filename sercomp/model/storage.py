"""A model as a folder: ``model.json`` and ``weights.npz``, and the encoder too when it is not on the hub.

Nothing is pickled, so opening a model runs none of its author's code.
"""

import json
import shutil
import zipfile
import zlib
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sercomp.errors import SercompError
from sercomp.features.encoder import EncoderChoice
from sercomp.folders import replacing
from sercomp.methods.linear.head import Head
from sercomp.methods.self_training.estimator import Adapter
from sercomp.methods.self_training.gate import LabelShiftGate
from sercomp.methods.self_training.label_shift import LabelShiftTest
from sercomp.methods.self_training.search import AdaptationPlan
from sercomp.methods.self_training.solver import Settings, SourceSummary
from sercomp.model.model import Guarantee, Model
from sercomp.outputs import require_writable

MODEL_FORMAT = 1
#: The ``recommended`` method fitted on the pack. It is shipped, so that a first prediction need not wait for a fit.
DEFAULT_MODEL = Path(__file__).parent / "default"
_CARD, _ARRAYS, _ENCODER = "model.json", "weights.npz", "encoder"
_ENCODER_FILES = (
    "config.json",
    "model.safetensors",
    "preprocessor_config.json",
    "processor_config.json",
    "history.csv",
)


def require_room(folder: Path, encoder: EncoderChoice, overwrite: bool) -> None:
    """Refuse, before any work is done, a model that could not be saved or whose saving would destroy something."""
    if Path(encoder.name).is_dir() and not (Path(encoder.name) / "model.safetensors").is_file():
        raise SercompError(f"A model holds no pickle, so the encoder {encoder.name} needs a model.safetensors.")
    if folder.is_file():
        raise SercompError(f"{folder} is a file, and a model is a folder. Choose a new name.")
    require_writable(folder.parent)
    ours = _files_of_model(folder)
    if other := next((path for path in folder.rglob("*") if path not in ours), None):
        raise SercompError(f"{folder} holds other things than a model, such as {other.name}. Choose a new folder.")
    if ours and not overwrite:
        raise SercompError(f"{folder} already holds a model. Choose a new folder, or add --overwrite.")
    if folder.resolve() == Path.cwd():
        raise SercompError("A model cannot replace the working folder. Choose a new folder.")


def _files_of_model(folder: Path) -> set[Path]:
    """What `save_model` may have written in a folder. Other programs write a model.json too, so it is read."""
    try:
        has_encoder = json.loads((folder / _CARD).read_bytes())["features"]["encoder"] is None
    except (KeyError, OSError, TypeError, ValueError):
        return set()
    encoder = [_ENCODER, *(f"{_ENCODER}/{name}" for name in _ENCODER_FILES)] if has_encoder else []
    return {folder / name for name in (_CARD, _ARRAYS, *encoder)}


def save_model(model: Model, folder: str | Path, overwrite: bool = False) -> None:
    """Write a model whole or not at all."""
    require_room(folder := Path(folder).expanduser(), model.encoder, overwrite)
    with replacing(folder) as new:
        _write(model, new)


def _write(model: Model, folder: Path) -> None:
    folder.mkdir()
    encoder = Path(model.encoder.name)
    if encoder.is_dir():
        (folder / _ENCODER).mkdir()
        for name in _ENCODER_FILES:
            if (encoder / name).is_file():
                shutil.copyfile(encoder / name, folder / _ENCODER / name)
    arrays: dict[str, Any] = {f"seen/{column}": values for column, values in model.seen.items()}
    arrays |= _flattened("head", model.head) | _flattened("adapter", model.adapter.sources)
    arrays |= _flattened("adapter/plan", model.adapter.plan)
    np.savez_compressed(folder / _ARRAYS, allow_pickle=False, **arrays)
    card = {
        "format": MODEL_FORMAT,
        "classes": model.classes,
        "features": {
            "encoder": None if encoder.is_dir() else model.encoder.name,
            "layers": model.encoder.layers,
            "pooling": model.encoder.pooling,
            "exact": model.encoder.precision == "exact",
            "blocks": [{"name": name, "width": width} for name, width in model.blocks.items()],
            "recipe": model.recipe,
        },
        "guarantee": asdict(model.guarantee) if model.guarantee else None,
        "about": model.about,
    }
    (folder / _CARD).write_text(json.dumps(card, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _flattened(name: str, part: Any) -> dict[str, Any]:
    """The arrays in nested dataclasses, under names such as ``adapter/judge/weights``."""
    if not is_dataclass(part):
        return {} if part is None else {name: part}
    return {
        key: array for field, value in vars(part).items() for key, array in _flattened(f"{name}/{field}", value).items()
    }


def _rebuilt(kind: Any, name: str, arrays: Any, **given: Any) -> Any:
    stored = {field.name: arrays[f"{name}/{field.name}"][()] for field in fields(kind) if field.name not in given}
    return kind(**stored, **given)


def _rebuilt_plan(name: str, arrays: Any) -> AdaptationPlan:
    gate = _rebuilt(LabelShiftGate, f"{name}/gate", arrays, test=_rebuilt(LabelShiftTest, f"{name}/gate/test", arrays))
    return _rebuilt(AdaptationPlan, name, arrays, settings=_rebuilt(Settings, f"{name}/settings", arrays), gate=gate)


def load_model(folder: str | Path | None = None, device: str | None = None, precision: str | None = None) -> Model:
    """Open a model folder, or the default model. ``device`` and ``precision`` are as in `EncoderChoice`."""
    folder = DEFAULT_MODEL if folder is None else Path(folder).expanduser().absolute()
    if not (folder / _CARD).is_file():
        raise SercompError(f"{folder} is not a model: it has no {_CARD}. Make one with sercomp train.")
    try:
        return _read(folder, device, precision)
    except SercompError:
        raise
    except (EOFError, KeyError, OSError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise SercompError(f"The model {folder} is damaged ({error}). Copy or train it again.") from error


def _read(folder: Path, device: str | None, precision: str | None) -> Model:
    card = json.loads((folder / _CARD).read_text(encoding="utf-8"))
    if card["format"] != MODEL_FORMAT:
        raise SercompError(
            f"The model {folder} has format {card['format']}, and this sercomp reads format {MODEL_FORMAT}. "
            "Upgrade sercomp."
        )
    features, classes = card["features"], tuple(card["classes"])
    blocks = {block["name"]: block["width"] for block in features["blocks"]}
    with (folder / _ARRAYS).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        seen = {column: arrays[f"seen/{column}"] for column in ("fingerprint", "person")}
        seen |= {"signature": arrays["seen/signature"]} if "seen/signature" in arrays else {}
        head, judge = (_rebuilt(Head, name, arrays) for name in ("head", "adapter/judge"))
        sources = _rebuilt(SourceSummary, "adapter", arrays, judge=judge)
        plan = _rebuilt_plan("adapter/plan", arrays) if "adapter/plan/temperature" in arrays else None
    if {head.weights.shape, judge.weights.shape, sources.cross.shape} != {(sum(blocks.values()), len(classes))}:
        raise ValueError(f"{_ARRAYS} does not match {_CARD}")
    layers = tuple(features["layers"]) if features["layers"] else None
    # A card that does not say was written when all features were exact.
    precision = precision or ("exact" if features.get("exact", True) else None)
    name = features["encoder"] or str(folder / _ENCODER)
    encoder = EncoderChoice(name, layers, features["pooling"], device, precision)
    guarantee = Guarantee(**card["guarantee"]) if card["guarantee"] else None
    return Model(
        classes, encoder, blocks, features["recipe"], head, Adapter(sources, plan), seen, card["about"], guarantee
    )
