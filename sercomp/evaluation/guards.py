"""Checks that stop an experiment before it can leak."""

from dataclasses import replace
from typing import Any

import numpy as np

from sercomp.errors import LeakError, SercompError
from sercomp.features.featureset import FeatureSet, require_one_recipe


def require_separate(sources: FeatureSet, target: FeatureSet) -> None:
    """Refuse a target that shares a name, a recording or a speaker with the sources or the encoder's tuning."""
    require_one_recipe(sides := [sources, target])
    name = ", ".join(target.corpora)
    if both := set(sources.corpora) & set(target.corpora):
        raise LeakError(f"{min(both)} is both a source and a target. A target must take no part in training.")
    for column, kind in (("fingerprint", "recordings"), ("person", "speakers")):
        shared = sources.clips[sources.clips[column].isin(target.clips[column])]
        if len(shared):
            example = shared.iloc[0]
            remedy = "Remove them from one side" + (", or rename them if they are other people" * (kind == "speakers"))
            raise LeakError(
                f"The target {name} shares {shared[column].nunique()} {kind} with the source {example['corpus']}, "
                f"such as {example['speaker' if kind == 'speakers' else 'id']}. {remedy}."
            )
    if overlapping := _overlapping(sources, target):
        raise LeakError(
            f"The target {name} and a source both use a stretch of {overlapping[0]}. Remove it from one side."
        )
    encoder = target.recipe.get("encoder")
    if isinstance(encoder, dict) and encoder.get("fine_tuned") and not all("tuned_on" in side.clips for side in sides):
        raise LeakError(
            "These features come from a fine-tuned encoder, but do not say what it was tuned on. "
            "Get them with load_features(corpora, encoder=FOLDER)."
        )
    if (tuned_on(target) | _marked(target, "tuning_source")).any():
        raise LeakError(
            f"The encoder was fine-tuned on the target {name}, or on its clips or speakers under another name. "
            "Choose another target, or fine-tune without this one."
        )


def _overlapping(*sides: FeatureSet) -> list[str]:
    """The files of which both sides use the same moment. Other cuts have other fingerprints."""
    one, other = (side.clips.reindex(columns=["path", "start", "end"]).dropna(subset="path") for side in sides)
    if one.empty or other.empty:
        return []
    pairs = one.merge(other, on="path").astype(dict.fromkeys(["start_x", "end_x", "start_y", "end_y"], float))
    # A missing time is the file's edge, and compares as false.
    is_apart = (pairs["end_x"] <= pairs["start_y"]) | (pairs["end_y"] <= pairs["start_x"])
    return list(pairs.loc[~is_apart, "path"])


def tuned_on(features: FeatureSet) -> np.ndarray:
    """Mark the clips whose speaker trained the encoder or decided when its training stopped."""
    return _marked(features, "tuned_on")


def heard_unlabelled(features: FeatureSet) -> np.ndarray:
    """Mark the clips of a corpus that the encoder heard without labels while it was fine-tuned."""
    return _marked(features, "heard_unlabelled")


def _marked(features: FeatureSet, column: str) -> np.ndarray:
    if column not in features.clips:
        return np.zeros(len(features), bool)
    return features.clips[column].eq(True).to_numpy(bool)


def without_duplicates(sources: FeatureSet) -> FeatureSet:
    """Keep one copy of each recording, and none when its copies disagree on the label."""
    copies = sources.clips.groupby("fingerprint")["emotion"]
    dropped = sources.clips["fingerprint"].duplicated() | (copies.transform("nunique") > 1)
    if not dropped.any():
        return sources
    kept = sources.take(~dropped)
    if lost := set(sources.corpora) - set(kept.corpora):
        raise SercompError(f"The source {min(lost)} only repeats the recordings of another source.")
    notes = [
        f"{len(ids)} duplicate recordings of {corpus} were left out of training, such as {ids.iloc[0]}."
        for corpus, ids in sources.clips[dropped].groupby("corpus")["id"]
    ]
    return replace(kept, notes=(*kept.notes, *notes))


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
