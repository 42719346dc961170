"""`audit`: look for what would make scores on a corpus misleading, before any model is trained."""

from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from tqdm import tqdm

from sercomp.audio.measure import measure
from sercomp.corpora.locate import is_on_disk, read_corpus
from sercomp.corpora.table import Stretch, stretches
from sercomp.errors import AudioError, SercompError
from sercomp.evaluation.audit.design import check_design
from sercomp.evaluation.audit.findings import NOT_CHECKED, PROBLEM, Audit, Finding, about_files
from sercomp.evaluation.audit.recordings import check_recordings
from sercomp.features.featureset import FeatureSet
from sercomp.features.pack import PACKED_CORPORA, read_pack
from sercomp.threads import in_threads

__all__ = ["Audit", "audit"]


def audit(corpus: str | Path | pd.DataFrame | FeatureSet) -> Audit:
    """Check a corpus for imbalance, confounds, duplicates, faulty files and shortcuts.

    Args:
        corpus: A known name, ``NAME=FOLDER``, a manifest, or a table of clips. A packed corpus whose audio is
            not on disk, like any table without paths, gets the checks that need only the table.
    """
    clips = _table_of(corpus).reset_index(drop=True)
    if "path" not in clips or clips["path"].isna().all():
        text = "There is no audio, so silence, clipping, sample rates, duration and loudness are unknown."
        if isinstance(corpus, str | Path):
            text += " These are the packed clips, which leave out unusable ones; download the audio to check them all."
        return Audit.of(clips, [*check_design(clips), Finding("audio", NOT_CHECKED, text)])

    measuring = in_threads(_measured, stretches(clips), joblib.cpu_count())
    measured = pd.DataFrame(tqdm(measuring, "audit", len(clips), unit="clip", leave=False, disable=None))
    clips = clips.assign(**measured)
    errors = clips["error"].dropna()
    fault = f"{len(errors):,} of {len(clips):,} clips cannot be read."
    unreadable = about_files("unreadable files", PROBLEM, errors, fault, "Every clip can be read.")
    readable = clips.drop(errors.index)
    return Audit.of(clips, [*check_design(clips), unreadable, *(check_recordings(readable) if len(readable) else ())])


def _table_of(corpus: str | Path | pd.DataFrame | FeatureSet) -> pd.DataFrame:
    if isinstance(corpus, str | Path):
        name = str(corpus).strip().lower()
        is_only_packed = name in PACKED_CORPORA and not is_on_disk(name)
        return read_pack(name, layers=()).clips if is_only_packed else read_corpus(corpus)
    clips = corpus.clips if isinstance(corpus, FeatureSet) else corpus
    if clips.empty or not {"id", "corpus", "speaker", "person", "emotion"} <= set(clips):
        raise SercompError("An audit needs a table of clips as read_corpus returns it, with at least one row.")
    return clips


def _measured(stretch: Stretch) -> dict[str, Any]:
    try:
        return {"error": "the clip has no file"} if pd.isna(stretch[0]) else measure(*stretch) | {"error": None}
    except AudioError as error:
        return {"error": str(error)}
