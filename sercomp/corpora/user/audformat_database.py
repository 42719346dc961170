"""A database in audEERING's audformat, through the optional library of that name."""

import logging
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from sercomp.corpora.files import resolved_paths
from sercomp.corpora.user.clips import own_table, stretch_names
from sercomp.corpora.user.labels import MAPPING_FILE, with_emotions
from sercomp.errors import SercompError

log = logging.getLogger(__name__)
HEADER = "db.yaml"
_RATINGS = ["arousal", "valence", "dominance"]


def read_audformat(folder: Path) -> pd.DataFrame:
    """Return the corpus table of the files or segments that have an ``emotion``, named after the folder."""
    labelled = _labelled_segments(folder)
    if labelled.empty:
        raise SercompError(f"{folder.name} has no labels in a scheme called emotion. List its clips in a manifest.")
    if len(nameless := labelled["file"][labelled["speaker"].isna()]):
        raise SercompError(f"{folder.name} gives no speaker for {nameless.iloc[0]}. List its clips in a manifest.")
    start, end = labelled["start"].dt.total_seconds(), labelled["end"].dt.total_seconds()
    text = labelled[["file", "speaker", "emotion", "gender", "sex"]].astype(object).astype(str)
    clips = text[["speaker", "emotion"]].assign(gender=text["gender"].fillna(text["sex"]).str.lower())
    if start.any() or end.notna().any():
        clips = clips.assign(start=start, end=end)
    paths = resolved_paths(folder / name for name in text["file"])
    clips = clips.assign(id=text["file"] + stretch_names(clips), path=paths)
    clips = clips.join(labelled[_RATINGS].dropna(axis="columns", how="all"))
    return own_table(folder.name, with_emotions(clips.set_axis(clips["id"].tolist()), folder, folder / MAPPING_FILE))


def _labelled_segments(folder: Path) -> pd.DataFrame:
    try:
        import audformat
        import yaml
    except ImportError as error:
        raise SercompError(f"{folder.name} is an audformat database. Install 'pip install audformat'.") from error
    # audformat would run code in a pickled table or a tagged header, so it is shown a copy with neither.
    with TemporaryDirectory() as copy:
        try:
            header = yaml.safe_load((folder / HEADER).read_bytes())
            Path(copy, HEADER).write_text(yaml.safe_dump(header, sort_keys=False), encoding="utf-8")
            for table in (*folder.glob("db.*.csv"), *folder.glob("db.*.parquet")):
                shutil.copy(table, copy)
            database = audformat.Database.load(copy)
            # CREMA-D has listeners' labels beside the desired ones, which its own reader takes too.
            tables = [name for name in database.tables if "desired" in name.split(".")] or None
            found = database.get("emotion", ["speaker", "gender", "sex", *_RATINGS], tables=tables)
        except (yaml.YAMLError, KeyError, RuntimeError, TypeError, ValueError) as error:
            cause = " ".join(str(error).replace(copy, str(folder)).split())[:200]
            raise SercompError(
                f"Cannot get one emotion a clip from the CSV or Parquet tables of {folder.name} ({cause}). "
                "List its clips in a manifest."
            ) from error
    found = audformat.utils.to_segmented_index(found).reset_index()
    if unlabelled := found["emotion"].isna().sum():
        log.warning(f"{unlabelled} of the {len(found)} clips of {folder.name} have no emotion and were skipped.")
    return found.dropna(subset="emotion")
