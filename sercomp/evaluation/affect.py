"""Two-class tasks: low against high arousal or valence."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sercomp.errors import SercompError, unknown_name
from sercomp.features.featureset import FeatureSet

LEVELS = ("low", "high")
#: The four usual emotions get a quadrant each. Disgust has no agreed arousal, and surprise no valence.
IMPLIED: dict[str, dict[str, tuple[str, ...]]] = {
    "arousal": {"low": ("neutral", "sad", "calm", "bored"), "high": ("angry", "happy", "fearful", "surprised")},
    "valence": {"low": ("angry", "sad", "fearful", "disgusted", "bored"), "high": ("happy", "neutral", "calm")},
}


def affect_task(features: FeatureSet, dimension: str) -> FeatureSet:
    """Relabel clips ``low`` or ``high``, for ``evaluate(..., features=these, emotions=LEVELS)``.

    A corpus with ratings is split at its own mean rating, which is z-scoring and splitting at 0. One without is
    mapped from its categories by `IMPLIED`. Clips that get no label are left out.
    """
    if dimension not in IMPLIED:
        raise unknown_name("dimension", dimension, IMPLIED)
    clips = features.clips
    by_category = {emotion: level for level, emotions in IMPLIED[dimension].items() for emotion in emotions}
    ratings = pd.to_numeric(clips[dimension], errors="coerce") if dimension in clips else pd.Series(np.nan, clips.index)
    mean = ratings.groupby(clips["corpus"]).transform("mean")
    by_rating = (ratings > mean).map(dict(zip((False, True), LEVELS, strict=True))).where(ratings.notna())
    labels = by_rating.where(mean.notna(), clips["emotion"].map(by_category))
    if labels.isna().all():
        raise SercompError(f"No clip has a rating of {dimension}, or an emotion that implies one.")
    notes = features.notes
    if len(mapped := clips.loc[mean.isna(), "corpus"].unique()):
        notes += (f"The {dimension} of {', '.join(mapped)} was mapped from categories, not rated.",)
    return replace(features, clips=clips.assign(emotion=labels), notes=notes).take(labels.notna())
