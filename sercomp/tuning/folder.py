"""The folder of a fine-tuned encoder. Its config.json is written last, so an unfinished one cannot be opened."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from safetensors.torch import save_file

from sercomp.errors import SercompError
from sercomp.features.encoders.neural import NeuralEncoder
from sercomp.features.encoders.tuned import CONFIG_KEY, TuningRecord
from sercomp.folders import replacing
from sercomp.outputs import require_writable

CHECKPOINT = "checkpoint.safetensors"
HISTORY = "history.csv"


def finished_run(folder: Path) -> TuningRecord | None:
    """The record of the encoder in a folder, or None when it is free or resumable. Other contents are refused."""
    config = folder / "config.json"
    if config.is_file() and CONFIG_KEY.encode() in config.read_bytes():
        return TuningRecord(**json.loads(config.read_bytes())[CONFIG_KEY])
    require_writable(folder)
    # Other programs write a checkpoint of that name too. Resuming refuses those, before anything is written.
    if any(folder.glob("[!.]*")) and not (folder / CHECKPOINT).is_file():
        raise SercompError(f"{folder} already holds other files. Choose a new or empty folder.")
    return None


def write_encoder(folder: Path, encoder: NeuralEncoder, record: TuningRecord, history: pd.DataFrame) -> None:
    """Save the layers that were trained as a transformers model, and remove the checkpoint."""
    with replacing(folder / "model.safetensors") as scratch:
        weights = {name: weight.contiguous() for name, weight in encoder.network.stock.state_dict().items()}
        save_file(weights, scratch, {"format": "pt"})
    with replacing(folder / HISTORY) as scratch:
        history.to_csv(scratch, index=False, float_format="%.6g")
    # safetensors makes a file that only its owner can read.
    shutil.copymode(folder / HISTORY, folder / "model.safetensors")
    for settings in filter(None, map(encoder.checkpoint.file, ("preprocessor_config.json", "processor_config.json"))):
        shutil.copyfile(settings, folder / settings.name)
    depth = dict.fromkeys([encoder.depth_setting, "num_hidden_layers"], encoder.depth)
    with replacing(folder / "config.json") as scratch:
        scratch.write_text(
            json.dumps(encoder.config | depth | {CONFIG_KEY: asdict(record)}, indent=2), encoding="utf-8"
        )
    (folder / CHECKPOINT).unlink(missing_ok=True)
