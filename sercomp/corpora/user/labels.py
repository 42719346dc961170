"""Translate a corpus's own labels into the vocabulary, with the user's mapping where there is one."""

import logging
from pathlib import Path

import pandas as pd

from sercomp.corpora.table import EMOTIONS, standard_emotion
from sercomp.corpora.user.spreadsheet import read_columns, refuse_first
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


def how_to_map(unknown: pd.Series, mapping_file: Path) -> str:
    """The remedy for labels that are not in the vocabulary."""
    names = unknown.unique()
    listed = ", ".join(repr(name[:40]) for name in names[:10]) + " and others" * (len(names) > 10)
    return (
        f"Use {', '.join(EMOTIONS)}, or give {listed} one of these or '{SKIP}' in a file {mapping_file} "
        "with the columns label and emotion."
    )


def without_skipped(clips: pd.DataFrame, corpus: str, mapping_file: Path) -> pd.DataFrame:
    """Leave out, and count, the clips whose emotion is `SKIP`."""
    skipped = clips["emotion"] == SKIP
    if skipped.all():
        raise SercompError(f"{mapping_file.name} skips every clip of {corpus}.")
    if skipped.any():
        log.warning(f"{skipped.sum()} of the {len(clips)} clips of {corpus} were skipped, as {mapping_file.name} asks.")
    return clips[~skipped]


def with_mapped_labels(folder: Path, clips: pd.DataFrame) -> pd.DataFrame:
    """Turn the column ``label`` of a folder's clips into ``emotion``, by the mapping in that folder."""
    mapping_file = folder / MAPPING_FILE
    emotions = emotions_of(clips["label"], mapping_file)
    if len(unknown := clips[emotions.isna()]):
        clip, remedy = unknown.iloc[0], how_to_map(unknown["label"], mapping_file)
        raise SercompError(f"{folder.name}: {clip['id']} has the unknown emotion {clip['label']!r}. {remedy}")
    return without_skipped(clips.assign(emotion=emotions).drop(columns="label"), folder.name, mapping_file)


def _read_mapping(path: Path) -> dict[str, str]:
    rows = read_columns(path, {"label": "", "emotion": ""})
    labels = rows["label"].str.casefold()
    emotions = rows["emotion"].map(lambda word: SKIP if word.lower() == SKIP else standard_emotion(word))
    refuse_first(path, rows["emotion"], emotions.isna(), f"{{}} is not one of {', '.join(EMOTIONS)} or {SKIP}.")
    contradicts = emotions != emotions.groupby(labels).transform("first")
    refuse_first(path, rows["label"], contradicts, "{} was given another emotion above.")
    return dict(zip(labels, emotions, strict=True))
