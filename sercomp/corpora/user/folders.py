"""A user's own corpus with a folder per emotion. Speakers come from a second folder or from the file names."""

import logging
import re
from pathlib import Path
from statistics import mode

import pandas as pd

from sercomp.corpora.files import files_under, matching_audio, resolved_paths
from sercomp.corpora.user.clips import own_table
from sercomp.corpora.user.labels import MAPPING_FILE, emotions_of, with_emotions
from sercomp.errors import SercompError

log = logging.getLogger(__name__)
_LAYOUTS = "Use EMOTION/SPEAKER_take.wav, EMOTION/SPEAKER/take.wav or SPEAKER/EMOTION/take.wav, or write a manifest."
#: Folders that say nothing of speaker or emotion.
_PASSED_OVER = re.compile(r"(?i)audio|data|wavs?|train(ing)?|dev|val(id|idation)?|test(ing)?")
#: Words that open a file's name without naming anyone.
_NOBODY = r"(?i)audio|clip|file|rec|recording|sample|take|utt|utterance|segment|voice|speaker|spk|actor|subject"


def read_emotion_folders(folder: Path) -> pd.DataFrame:
    """Return the corpus table of the audio under ``folder``, named after it."""
    paths = _audio_paths(folder)
    ids = [path.relative_to(folder).as_posix() for path in paths]
    parents = [[part for part in name.split("/")[:-1] if not _PASSED_OVER.fullmatch(part)] for name in ids]
    depth = mode(map(len, parents))
    if odd := [name for name, parts in zip(ids, parents, strict=True) if len(parts) != depth or not depth]:
        raise SercompError(f"Cannot tell the emotion and speaker of {odd[0]} in {folder.name}. {_LAYOUTS}")

    levels = pd.DataFrame(parents)
    labels = levels.pop(max(levels, key=lambda level: emotions_of(levels[level], folder / MAPPING_FILE).notna().sum()))
    # A folder that holds every clip may be any wrapper, so it names no speaker.
    levels = levels.loc[:, levels.nunique() > 1]
    if levels.shape[1] > 1:
        raise SercompError(f"Cannot tell the emotion and speaker of {ids[0]} in {folder.name}. {_LAYOUTS}")
    prefixes = pd.Series([path.stem for path in paths]).str.extract(r"^([^_\- ]+)[_\- ]")[0]
    speakers, told_by = (prefixes, "file names") if levels.empty else (levels.iloc[:, 0], "folders")
    clips = pd.DataFrame({"id": ids, "path": resolved_paths(paths), "speaker": speakers, "emotion": labels})
    clips = with_emotions(clips.set_axis(ids), folder, folder / MAPPING_FILE)
    if levels.empty:
        _require_speakers(folder, clips)
    names = clips["speaker"].unique()
    log.warning(f"The {told_by} of {folder.name} name {len(names)} speakers, such as {', '.join(names[:5])}.")
    return own_table(folder.name, clips)


def _audio_paths(folder: Path) -> list[Path]:
    """The audio under a folder. The other files are reported, with an example of each suffix."""
    paths = sorted(path for path, _ in matching_audio(folder, ".+"))
    if not paths:
        raise SercompError(f"There is no audio under {folder}. {_LAYOUTS}")
    if others := sorted(set(files_under(folder)) - {*paths, folder / MAPPING_FILE}):
        examples = list({path.suffix: path.relative_to(folder).as_posix() for path in others}.values())
        log.warning(
            f"{len(others)} files of {folder.name} were passed over, having no audio suffix or the name of another "
            f"clip, such as {', '.join(examples[:10])}. A manifest can list any file."
        )
    return paths


def _require_speakers(folder: Path, clips: pd.DataFrame) -> None:
    """A running number or an emotion's code, taken for a speaker, would put one voice on both sides of a split."""
    if len(nameless := clips["id"][clips["speaker"].isna() | clips["speaker"].str.fullmatch(_NOBODY)]):
        raise SercompError(f"Cannot tell the speaker of {nameless.iloc[0]} in {folder.name}. {_LAYOUTS}")
    by_speaker = clips.groupby("speaker")["emotion"]
    if by_speaker.size().median() < 2 or (by_speaker.nunique().max() == 1 < clips["emotion"].nunique()):
        raise SercompError(f"File names such as {clips['id'].iloc[0]} seem not to open with a speaker. {_LAYOUTS}")
