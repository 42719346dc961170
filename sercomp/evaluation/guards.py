"""Checks that stop an experiment before it can leak."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sercomp.errors import LeakError, SercompError
from sercomp.evaluation.copies import copies_between, copies_within, copy_groups, named, overlapping, packed_recordings
from sercomp.features.encoders.tuned import CONFIG_KEY, UNLABELLED
from sercomp.features.featureset import FeatureSet, require_one_recipe

#: Clips that have this share of the longer one in common are one recording, and not neighbouring cuts.
_WHOLE_SHARE = 0.8


def require_separate(sources: FeatureSet, target: FeatureSet) -> None:
    """Refuse a target that shares a name, a recording or a speaker with the sources or the encoder's tuning."""
    require_one_recipe(sides := [sources, target])
    require_separate_tables(sources.clips, target.clips)
    if pairs := copies_between(target.clips, sources.clips):
        name, source = ", ".join(target.corpora), sources.clips["corpus"].iloc[min(pairs)[1]]
        raise LeakError(
            f"The target {name} shares {len({row for row, _ in pairs})} recordings with the source {source}, as they "
            f"are or re-saved: {named(pairs, target.clips, sources.clips)}. Remove them from one side."
        )
    encoder = target.recipe.get("encoder")
    if isinstance(encoder, dict) and encoder.get("fine_tuned") and not all("tuned_on" in side.clips for side in sides):
        raise LeakError(
            "These features come from a fine-tuned encoder, but do not say what it was tuned on. "
            "Get them with load_features(corpora, encoder=FOLDER)."
        )
    if len(tuning := _packed_tuning_clips(target)) and (pairs := copies_between(target.clips, tuning)):
        raise LeakError(
            f"The encoder was fine-tuned on recordings of the target: {named(pairs, target.clips, tuning)}. "
            "Choose another target, or fine-tune without them."
        )


def _packed_tuning_clips(features: FeatureSet) -> pd.DataFrame:
    """The packed clips among the sources on which the encoder was fine-tuned. It keeps no signatures of its own."""
    if not features.encoder or not (config := Path(features.encoder.name, "config.json")).is_file():
        return pd.DataFrame()
    roles = json.loads(config.read_bytes()).get(CONFIG_KEY, {}).get("roles", {})
    heard = [value for role, clips in roles.items() if role != UNLABELLED for value in clips["fingerprint"]]
    return packed_recordings().reset_index().loc[lambda packed: packed["fingerprint"].isin(heard)]


def require_separate_tables(sources: pd.DataFrame, target: pd.DataFrame) -> None:
    """The checks of `require_separate` that read no audio, and so can come before extraction."""
    name = ", ".join(target["corpus"].unique())
    if both := set(sources["corpus"].unique()) & set(target["corpus"].unique()):
        raise LeakError(f"{min(both)} is both a source and a target. A target must take no part in training.")
    if len(shared := sources[sources["person"].isin(target["person"].unique())]):
        raise LeakError(
            f"The target {name} shares {shared['person'].nunique()} speakers with the source "
            f"{shared['corpus'].iloc[0]}, such as {shared['speaker'].iloc[0]}. "
            "Remove them from one side, or rename them if they are other people."
        )
    if pairs := {(row, other): seconds for row, other, seconds in overlapping(target, sources)}:
        raise LeakError(
            f"The target {name} and a source both use a stretch of {target['path'].iloc[min(pairs)[0]]}: "
            f"{named(pairs, target, sources)}. Remove these recordings from one side."
        )
    if (_marked(target, "tuned_on") | _marked(target, "tuning_source")).any():
        raise LeakError(
            f"The encoder was fine-tuned on the target {name}, or on its clips or speakers under another name. "
            "Choose another target, or fine-tune without this one."
        )


def tuned_on(features: FeatureSet) -> np.ndarray:
    """Mark the clips whose speaker trained the encoder or decided when its training stopped."""
    return _marked(features.clips, "tuned_on")


def heard_unlabelled(features: FeatureSet) -> np.ndarray:
    """Mark the clips of a corpus that the encoder heard without labels while it was fine-tuned."""
    return _marked(features.clips, "heard_unlabelled")


def _marked(clips: pd.DataFrame, column: str) -> np.ndarray:
    return clips[column].eq(True).to_numpy(bool) if column in clips else np.zeros(len(clips), bool)


def without_duplicates(sources: FeatureSet) -> FeatureSet:
    """Keep one copy of each recording, and none when its copies disagree on the label.

    Of two clips that share only a part, the later goes if their speakers differ, because a split could part them.
    """
    y, person = sources.y, sources.column("person")
    repeated, disputed = np.zeros((2, len(sources)), bool)
    for (later, earlier), share in copies_within(sources.clips).items():
        if share >= _WHOLE_SHARE and y[later] != y[earlier]:
            disputed[[later, earlier]] = True
        if not repeated[earlier] and (share >= _WHOLE_SHARE or person[later] != person[earlier]):
            repeated[later] = True
    if not (dropped := repeated | disputed).any():
        return sources
    kept = sources.take(~dropped)
    if lost := set(sources.corpora) - set(kept.corpora):
        raise SercompError(f"The source {min(lost)} only repeats the recordings of another source.")
    notes = [
        f"{len(ids)} duplicate recordings of {corpus} were left out of training, such as {ids.iloc[0]}."
        for corpus, ids in sources.clips[dropped].groupby("corpus")["id"]
    ]
    return replace(kept, notes=(*kept.notes, *notes))


def with_copy_groups(features: FeatureSet) -> FeatureSet:
    """Add the column ``copy_group``, which is equal for clips that share a recording or a part of one."""
    groups = copy_groups(len(features), copies_within(features.clips))
    return replace(features, clips=features.clips.assign(copy_group=groups))


def require_independent_predictions(name: str, fitted: Any, X: np.ndarray, predicted: np.ndarray) -> None:
    """Refuse a method without access whose answer for a clip depends on the clips around it.

    Clips that got one answer are asked again on their own, which upsets any statistic taken over the batch.
    """
    for label in np.unique(predicted):
        alike = np.flatnonzero(predicted == label)[:64]
        if np.any(np.asarray(fitted.predict(X[alike])) != label):
            raise LeakError(
                f"The predictions of {name} depend on which clips accompany them. If it adapts to the "
                "target, it must set access = 'unlabelled'."
            )


class Annotator:
    """Gives out the labels of a pool of target clips, up to a budget."""

    def __init__(self, labels: np.ndarray, budget: int) -> None:
        self._labels, self._budget = labels, budget
        self._given: set[int] = set()

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        rows = np.arange(len(self._labels))[rows]
        self._given.update(np.ravel(rows).tolist())
        if len(self._given) > self._budget:
            raise LeakError(f"The method asked for {len(self._given)} labels, over its budget of {self._budget}.")
        return self._labels[rows]
