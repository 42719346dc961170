"""A user's own corpus with a folder per emotion. Speakers come from a second folder or from the file names."""

import logging
from pathlib import Path
from statistics import mode

import pandas as pd

from sercomp.corpora.corpus import matching_audio
from sercomp.corpora.table import clip_table
from sercomp.corpora.user.labels import SKIP, emotions_of, how_to_map
from sercomp.corpora.user.manifest import people_of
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


log = logging.getLogger(__name__)
_LAYOUTS = "Use EMOTION/SPEAKER_take.wav, EMOTION/SPEAKER/take.wav or SPEAKER/EMOTION/take.wav, or write a manifest."
#: Folders that say nothing of speaker or emotion.
_PASSED_OVER = {
    "audio",
    "data",
    "wav",
    "wavs",
    "train",
    "training",
    "dev",
    "val",
    "valid",
    "validation",
    "test",
    "testing",
}


def read_emotion_folders(folder: Path) -> pd.DataFrame:
    """Return the corpus table of the audio under ``folder``, named after it."""
    paths = sorted(path for path, _ in matching_audio(folder, ".+"))
    if not paths:
        raise SercompError(f"There is no audio under {folder}. {_LAYOUTS}")
    ids = [path.relative_to(folder).as_posix() for path in paths]
    parents = [[part for part in name.split("/")[:-1] if part.lower() not in _PASSED_OVER] for name in ids]
    depth = mode(map(len, parents))
    if odd := [name for name, parts in zip(ids, parents, strict=True) if len(parts) != depth or depth not in (1, 2)]:
        raise SercompError(f"Cannot tell the emotion and speaker of {odd[0]} in {folder.name}. {_LAYOUTS}")

    levels = pd.DataFrame(parents)
    label_level = max(levels, key=lambda level: emotions_of(levels[level], folder / MAPPING_FILE).notna().sum())
    if depth == 2:
        speakers, told_by = levels[1 - label_level], "folders"
    else:
        speakers, told_by = pd.Series([path.stem for path in paths]).str.extract(r"^([^_\- ]+)[_\- ]")[0], "file names"
    clips = pd.DataFrame({"id": ids, "path": paths, "speaker": speakers, "label": levels[label_level]})
    clips = with_mapped_labels(folder, clips)
    _require_speakers(folder, clips, told_by)
    names = clips["speaker"].unique()
    log.warning(f"The {told_by} of {folder.name} name {len(names)} speakers, such as {', '.join(names[:5])}.")
    return own_table(folder, clips)


def _require_speakers(folder: Path, clips: pd.DataFrame, told_by: str) -> None:
    """A running number or an emotion's code, taken for a speaker, would put one voice on both sides of a split."""
    if len(nameless := clips["id"][clips["speaker"].isna()]):
        raise SercompError(f"Cannot tell the speaker of {nameless.iloc[0]} in {folder.name}. {_LAYOUTS}")
    if told_by == "file names":
        by_speaker = clips.groupby("speaker")["emotion"]
        if by_speaker.size().median() < 2 or (by_speaker.nunique().max() == 1 < clips["emotion"].nunique()):
            raise SercompError(f"File names such as {clips['id'].iloc[0]} seem not to open with a speaker. {_LAYOUTS}")
