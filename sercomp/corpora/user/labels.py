"""Translate a corpus's own labels into the vocabulary, with the user's mapping where there is one."""

import logging
from pathlib import Path

import pandas as pd

from sercomp.corpora.table import EMOTIONS, standard_emotion
from sercomp.corpora.user.spreadsheet import read_columns, refuse_first, require_filled
from sercomp.errors import SercompError

log = logging.getLogger(__name__)
#: The mapping of a corpus that is a folder.
MAPPING_FILE = "labels.csv"
#: What a mapping gives for a label whose clips are to be left out.
SKIP = "skip"


def emotions_of(labels: pd.Series, mapping_file: Path) -> pd.Series:
    """Each label's emotion, `SKIP`, or NaN when it is unknown. The mapping comes first, and need not exist."""
    mapping = _read_mapping(mapping_file) if mapping_file.exists() else {}
    known = {label: mapping.get(label.strip().casefold()) or standard_emotion(label) for label in labels.unique()}
    return labels.map(known).astype("str")


def with_emotions(clips: pd.DataFrame, source: Path, mapping_file: Path) -> pd.DataFrame:
    """Put the column ``emotion`` into the vocabulary, and leave out the clips that the mapping skips."""
    labels, emotions = clips["emotion"], emotions_of(clips["emotion"], mapping_file)
    require_filled(source, labels[emotions.isna()])
    unknown = labels[emotions.isna()].unique()
    listed = ", ".join(repr(name[:40]) for name in unknown[:10]) + " and others" * (len(unknown) > 10)
    remedy = f"give {listed} one of these or '{SKIP}' in a file {mapping_file} with the columns label and emotion"
    refuse_first(source, labels, emotions.isna(), f"unknown emotion {{}}. Use {', '.join(EMOTIONS)}, or {remedy}.")
    skipped = emotions == SKIP
    if skipped.all():
        raise SercompError(f"{mapping_file.name} skips every clip of {source.name}.")
    if n_skipped := skipped.sum():
        log.warning(f"{n_skipped} of the {len(clips)} clips of {source.name} were skipped by {mapping_file.name}.")
    return clips.assign(emotion=emotions)[~skipped]


def _read_mapping(path: Path) -> dict[str, str]:
    rows = read_columns(path, {"label": "", "emotion": ""})
    labels = rows["label"].str.casefold()
    emotions = rows["emotion"].map(lambda word: SKIP if word.lower() == SKIP else standard_emotion(word))
    refuse_first(path, rows["emotion"], emotions.isna(), f"{{}} is not one of {', '.join(EMOTIONS)} or {SKIP}.")
    contradicts = emotions != emotions.groupby(labels).transform("first")
    refuse_first(path, rows["label"], contradicts, "{} was given another emotion above.")
    return dict(zip(labels, emotions, strict=True))
