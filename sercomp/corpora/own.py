"""What a user's folder of emotions and audformat database share: their labels, their name and their people."""

import logging
from pathlib import Path

import pandas as pd

from sercomp.corpora.labels import SKIP, emotions_of, how_to_map
from sercomp.corpora.manifest import people_of
from sercomp.corpora.table import clip_table
from sercomp.errors import SercompError

log = logging.getLogger(__name__)
MAPPING_FILE = "labels.csv"


def with_mapped_labels(folder: Path, clips: pd.DataFrame) -> pd.DataFrame:
    """Turn the column ``label`` into ``emotion``, and leave out the clips that the folder's mapping skips."""
    mapping_file = folder / MAPPING_FILE
    emotions = emotions_of(clips["label"], mapping_file)
    if len(unknown := clips[emotions.isna()]):
        raise SercompError(
            f"{folder.name}: {unknown['id'].iloc[0]} has the unknown emotion {unknown['label'].iloc[0]!r}. "
            + how_to_map(unknown["label"], mapping_file)
        )
    skipped = emotions == SKIP
    if skipped.all():
        raise SercompError(f"{mapping_file} skips every clip.")
    if skipped.any():
        log.warning(f"{skipped.sum()} of the {len(clips)} clips of {folder.name} were skipped, as {MAPPING_FILE} asks.")
    return clips.assign(emotion=emotions)[~skipped].drop(columns="label")


def own_table(folder: Path, clips: pd.DataFrame) -> pd.DataFrame:
    """The corpus table. Of the spellings of a speaker's name, the first counts."""
    people = people_of(clips["speaker"])
    clips = clips.assign(speaker=clips["speaker"].groupby(people).transform("first"))
    return clip_table(clips, folder.name, people="").assign(person=people.to_numpy())
