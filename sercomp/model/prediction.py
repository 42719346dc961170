"""`predict`: name the emotion in recordings, with a row for every file whatever it holds."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from sercomp.audio.decode import decode, duration, read_blocks
from sercomp.audio.speech import load_detector, waveform_of
from sercomp.corpora.corpus import AUDIO_SUFFIXES, files_under
from sercomp.errors import AudioError, SercompError
from sercomp.features.featureset import FeatureSet
from sercomp.features.registry import open_encoder
from sercomp.model.model import Model
from sercomp.model.segments import LONGEST_SEGMENT_SECONDS, holds_speech, speech_segments
from sercomp.model.storage import load_model

log = logging.getLogger(__name__)
NO_SPEECH = "no speech was found"


def predict(
    audio: str | Path | Sequence[str | Path],
    model: Model | str | Path | None = None,
    *,
    min_confidence: float | None = None,
    adapt: bool = False,
) -> pd.DataFrame:
    """Return a row for each short clip, and for each utterance of a long recording.

    The columns are ``path``, ``start``, ``end``, ``emotion``, ``confidence``, a probability for each class, and a
    ``note`` that says why a row has no emotion.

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
    found = tqdm(on_all_cores(_rows_of, files), "find speech", len(files), unit="file", leave=False, disable=None)
    table = pd.DataFrame([row for rows in found for row in rows], columns=["path", "start", "end", "whole", "note"])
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
    return table[["path", "start", "end"]].assign(path=names).join(answers)


def audio_files(audio: str | Path | Sequence[str | Path]) -> list[Path]:
    """The named files, and those in the named folders that have an audio or video suffix, each once."""
    files: list[Path] = []
    for path in (Path(name).expanduser() for name in ([audio] if isinstance(audio, str | Path) else audio)):
        if not path.exists():
            raise SercompError(f"There is no file or folder {path}.")
        inside = [file for file in files_under(path) if file.suffix.lower() in AUDIO_SUFFIXES]
        if path.is_dir() and not inside:
            raise SercompError(f"{path} holds no file that ends in {', '.join(sorted(AUDIO_SUFFIXES))}.")
        files += inside or [path]
    if not files:
        raise SercompError("Name at least one audio file or folder.")
    return list(dict.fromkeys(files))


def _rows_of(path: Path) -> list[dict[str, Any]]:
    """A row for each stretch of speech, with an empty note, or else one row whose note says what is wrong."""
    rows = []
    try:
        whole = {"path": path, "start": 0.0, "end": (seconds := duration(path)), "whole": True}
        if seconds <= LONGEST_SEGMENT_SECONDS:
            return [whole | {"note": "" if holds_speech(waveform_of(decode(path))) else NO_SPEECH}]
        for start, end in speech_segments(read_blocks(path)):
            rows.append(whole | {"start": start, "end": end, "whole": False, "note": ""})
        return rows or [whole | {"note": NO_SPEECH}]
    except AudioError as error:
        return [*rows, {"path": path, "whole": True, "note": str(error)}]


def _features(rows: pd.DataFrame, model: Model) -> tuple[FeatureSet, dict[int, str]]:
    """The features of the usable rows, which keep their index, and the reason for each of the others."""
    from sercomp.features.extract import extract_usable, recipe_of

    features, failures = FeatureSet(rows.assign(fingerprint=""), {}, model.recipe), {}
    if len(rows):
        encoder = open_encoder(model.encoder)
        model.require_recipe(recipe_of(encoder), encoder.blocks)
        # A whole file is read without times, so that it has the fingerprint that it has in a corpus.
        clips = rows.assign(start=rows["start"].mask(rows["whole"]), end=rows["end"].mask(rows["whole"]))
        features, failures = extract_usable(clips, encoder, "predict")
    blocks = features.blocks or {name: np.empty((0, width), "f4") for name, width in model.blocks.items()}
    return replace(features, blocks=blocks), failures
