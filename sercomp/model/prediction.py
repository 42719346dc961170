"""`predict`: name the emotion in recordings, with a row for every file whatever it holds."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from sercomp.audio.decode import is_media
from sercomp.audio.speech import load_detector
from sercomp.corpora.files import AUDIO_SUFFIXES, files_under
from sercomp.errors import SercompError
from sercomp.features.featureset import FeatureSet
from sercomp.features.registry import open_encoder
from sercomp.model.model import Model
from sercomp.model.rows import Row, rows_of
from sercomp.model.storage import load_model

log = logging.getLogger(__name__)


def predict(
    audio: str | Path | Sequence[str | Path],
    model: Model | str | Path | None = None,
    *,
    min_confidence: float | None = None,
    adapt: bool = False,
) -> pd.DataFrame:
    """Return a row for each short clip, and for each utterance of a long recording.

    The columns are ``path``, ``start``, ``end``, ``emotion``, ``confidence``, a probability for each class, a
    ``note`` that says why a row has no emotion, and the ``channel`` when a file has different speech on several.

    Args:
        audio: Files, and folders to search at any depth.
        model: A model or its folder. None is the default model.
        min_confidence: Abstain below this confidence. It guarantees nothing; see `Model.with_guarantee`.
        adapt: Self-train on these recordings, which must share a setting. It declines when that looks unsafe.
    """
    files = audio_files(audio)
    model = model if isinstance(model, Model) else load_model(model)
    model.check_options(min_confidence, adapt)
    model.require_encoder()
    from sercomp.features.extract import on_all_cores

    load_detector()
    found = tqdm(on_all_cores(rows_of, files), "find speech", len(files), unit="file", leave=False, disable=None)
    table = pd.DataFrame([row for rows in found for row in rows], columns=Row._fields)
    if table["end"].isna().all():
        raise SercompError(f"No file could be read. {table['path'][0]}: {table['note'][0]}.")
    features, failures = _features(table[table["note"] == ""], model)
    table.loc[list(failures), "note"] = list(failures.values())
    unanswered = table[table["note"] != ""]
    for path, note in zip(unanswered["path"], unanswered["note"], strict=True):
        log.warning(f"No emotion for {path}: {note}.")
    if len(unanswered) and len(table) > 1:
        log.warning(f"{len(unanswered)} of the {len(table)} rows hold no usable speech.")

    answers = model.answer(features, min_confidence, adapt).set_axis(features.clips.index).reindex(table.index)
    answers["note"] = answers["note"].fillna(table["note"])
    # A file's name need not be valid text, and a table's must.
    names = [os.fsencode(path).decode(errors="backslashreplace") for path in table["path"]]
    answered = table[["path", "start", "end"]].assign(path=names).join(answers)
    return answered.assign(channel=table["channel"].where(table["is_one_of_several"]).astype("Int64"))


def audio_files(audio: str | Path | Sequence[str | Path]) -> list[Path]:
    """The named files, and those in the named folders that are audio or video by suffix or by content, each once."""
    files: list[Path] = []
    for path in (Path(name).expanduser() for name in ([audio] if isinstance(audio, str | Path) else audio)):
        if not path.exists():
            raise SercompError(f"There is no file or folder {path}.")
        if not path.is_dir():
            files.append(path)
        elif inside := [file for file in files_under(path) if file.suffix.lower() in AUDIO_SUFFIXES or is_media(file)]:
            files += inside
        else:
            raise SercompError(f"{path} holds no file of audio or video.")
    if not files:
        raise SercompError("Name at least one audio file or folder.")
    return list(dict.fromkeys(files))


def _features(rows: pd.DataFrame, model: Model) -> tuple[FeatureSet, dict[int, str]]:
    """The features of the usable rows, which keep their index, and the reason for each of the others."""
    from sercomp.features.extract import extract_usable, recipe_of

    features, failures = FeatureSet(rows.assign(fingerprint=""), {}, model.recipe), dict[int, str]()
    if len(rows):
        encoder = open_encoder(model.encoder)
        model.require_recipe(recipe_of(encoder), encoder.blocks)
        # A whole file is read without times, so that it has the fingerprint that it has in a corpus.
        clips = rows.assign(start=rows["start"].mask(rows["is_whole"]), end=rows["end"].mask(rows["is_whole"]))
        features, failures = extract_usable(clips, encoder, "predict")
    blocks = features.blocks or {name: np.empty((0, width), "f4") for name, width in model.blocks.items()}
    return replace(features, blocks=blocks), failures
