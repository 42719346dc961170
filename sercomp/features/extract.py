"""Run an encoder over a table of clips, through the cache."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, TypeVar

import joblib
import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from sercomp.audio.decode import decode
from sercomp.audio.speech import PREPROCESSING, keep_speech, load_detector
from sercomp.errors import AudioError, SercompError
from sercomp.features.cache import FeatureCache
from sercomp.features.encoder import Encoder
from sercomp.features.featureset import FeatureSet
from sercomp.folders import cache_folder

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def recipe_of(encoder: Encoder) -> dict[str, Any]:
    """Every setting that decides the features of a recording."""
    return {"encoder": encoder.identity, "preprocessing": PREPROCESSING.describe()}


def extract(clips: pd.DataFrame, encoder: Encoder) -> FeatureSet:
    """Return the features of the usable clips. The others are named, with the cause, in the result's notes.

    Each clip is cached as soon as it is done, so an interrupted run resumes where it stopped.
    """
    recipe = recipe_of(encoder)
    load_detector()
    with closing(FeatureCache(cache_folder(), recipe)) as cache:

        def features_of(path: str) -> tuple[str, dict[str, np.ndarray]] | AudioError:
            try:
                recording = decode(path)
                fingerprint = recording.fingerprint()
                vectors = cache.get(fingerprint)
                if not vectors.keys() >= set(encoder.blocks):
                    vectors = encoder.encode(keep_speech(recording.resampled()))
                    cache.put(fingerprint, vectors)
                return fingerprint, vectors
            except AudioError as error:
                return error

        corpus = ", ".join(clips["corpus"].unique())
        outcomes = tqdm(on_all_cores(features_of, clips["path"]), corpus, len(clips), unit="clip", disable=None)
        fingerprints: list[str | None] = []
        blocks: dict[str, np.ndarray] = {}
        notes = []
        for row, outcome in enumerate(outcomes):
            if isinstance(outcome, AudioError):
                notes.append(f"Skipped {clips['id'].iloc[row]} of {clips['corpus'].iloc[row]}: {outcome}.")
                fingerprints.append(None)
                continue
            fingerprint, vectors = outcome
            fingerprints.append(fingerprint)
            blocks = blocks or {name: np.empty((len(clips), len(vectors[name])), "f4") for name in encoder.blocks}
            for name, block in blocks.items():
                block[row] = vectors[name]

    if not blocks:
        raise SercompError(f"None of the {len(clips)} clips is usable. {' '.join(notes[:1])}")
    if notes:
        notes.append(f"{len(notes)} of the {len(clips)} clips of {corpus} were skipped.")
    for note in notes:
        log.warning(note)
    features = FeatureSet(clips.assign(fingerprint=fingerprints).reset_index(drop=True), blocks, recipe, tuple(notes))
    return features.take(features.clips["fingerprint"].notna()) if notes else features


def on_all_cores(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Map ``work`` over clips in order, one clip to a core.

    A clip is too small to share between cores well, and alone it cannot be changed by a batch's padding.
    """
    threads = torch.get_num_threads()

    def on_one_core(item: Item) -> Outcome:
        torch.set_num_threads(1)
        return work(item)

    try:
        parallel = joblib.Parallel(threads, backend="threading", return_as="generator", batch_size=1)
        yield from parallel(joblib.delayed(on_one_core)(item) for item in items)
    finally:
        torch.set_num_threads(threads)
