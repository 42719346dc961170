"""Run an encoder over a table of clips, through the cache."""

import logging
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from sercomp.audio.decode import decode
from sercomp.audio.speech import PREPROCESSING, keep_speech, load_detector, waveform_of
from sercomp.cluster import active_client
from sercomp.corpora.table import Stretch, stretches
from sercomp.errors import AudioError, SercompError
from sercomp.features.cache import FeatureCache
from sercomp.features.encoder import Encoder, EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.features.registry import HAND_CRAFTED, open_encoder
from sercomp.folders import cache_folder
from sercomp.threads import Item, Outcome, in_threads

log = logging.getLogger(__name__)
Vectors = dict[str, np.ndarray]
#: Clips that wait on a cluster at one time. A batch queue's workers may join after the run has begun.
_FEWEST_IN_FLIGHT, _MOST_IN_FLIGHT = 64, 512
_opening = threading.Lock()


def recipe_of(encoder: Encoder) -> dict[str, Any]:
    """Every setting that decides the features of a recording."""
    return {"encoder": encoder.identity, "preprocessing": PREPROCESSING.describe()}


def extract(clips: pd.DataFrame, encoder: Encoder) -> FeatureSet:
    """Return the features of the usable clips. The others are named, with the cause, in the result's notes."""
    clips, corpus = clips.reset_index(drop=True), ", ".join(clips["corpus"].unique())
    features, failures = extract_usable(clips, encoder, corpus)
    notes = [f"Skipped {clips['id'][row]} of {clips['corpus'][row]}: {cause}." for row, cause in failures.items()]
    if not len(features):
        raise SercompError(f"None of the {len(clips)} clips is usable. {' '.join(notes[:1])}")
    if notes:
        notes.append(f"{len(notes)} of the {len(clips)} clips of {corpus} were skipped.")
    for note in notes:
        log.warning(note)
    return replace(features, clips=features.clips.reset_index(drop=True), notes=tuple(notes))


def extract_usable(clips: pd.DataFrame, encoder: Encoder, title: str) -> tuple[FeatureSet, dict[Any, str]]:
    """The features of the usable clips, which keep their index, and by index why each other one is unusable."""
    fingerprints: dict[Any, str] = {}
    failures: dict[Any, str] = {}
    blocks: dict[str, np.ndarray] = {}
    outcomes = tqdm(extract_each(clips, encoder), title, len(clips), unit="clip", leave=False, disable=None)
    for index, outcome in zip(clips.index, outcomes, strict=True):
        if isinstance(outcome, AudioError):
            failures[index] = str(outcome)
            continue
        fingerprint, vectors = outcome
        blocks = blocks or {name: np.empty((len(clips), len(vectors[name])), "f4") for name in encoder.blocks}
        for name, block in blocks.items():
            block[len(fingerprints)] = vectors[name]
        fingerprints[index] = fingerprint
    usable = clips.loc[list(fingerprints)].assign(fingerprint=pd.Series(fingerprints, dtype=str))
    return FeatureSet(usable, {name: X[: len(usable)] for name, X in blocks.items()}, recipe_of(encoder)), failures


def extract_each(clips: pd.DataFrame, encoder: Encoder) -> Iterator[tuple[str, Vectors] | AudioError]:
    """Yield each clip's fingerprint and features, or why it is unusable, in the order of the table.

    The table needs ``path``, and may have ``start`` and ``end``. Each clip is cached as soon as it is done, so
    an interrupted run resumes where it stopped. On a cluster the files and the cache stay with this process,
    and the workers are sent waveforms.
    """
    client = active_client()
    if client is None:
        load_detector()
    encode = partial(_encode, encoder) if client is None else _encoding_on(client, encoder)
    with closing(FeatureCache(cache_folder(), recipe_of(encoder))) as cache:

        def features_of(stretch: Stretch) -> tuple[str, Vectors] | AudioError:
            try:
                recording = decode(*stretch)
                fingerprint = recording.fingerprint()
                vectors = cache.get(fingerprint)
                if not vectors.keys() >= set(encoder.blocks):
                    vectors = encode(waveform_of(recording))
                    cache.put(fingerprint, vectors)
                return fingerprint, vectors
            except AudioError as error:
                # A new error, because the traceback would keep the waveform in memory.
                return AudioError(*error.args)

        if client is not None:
            in_flight = max(2 * sum(client.nthreads().values()), _FEWEST_IN_FLIGHT)
            yield from in_threads(features_of, stretches(clips), min(in_flight, _MOST_IN_FLIGHT))
        elif len(clips) == 1:
            yield from map(features_of, stretches(clips))
        else:
            yield from on_all_cores(features_of, stretches(clips))


def _encode(encoder: Encoder, waveform: np.ndarray) -> Vectors:
    return encoder.encode(keep_speech(waveform))


def _encoding_on(client: Any, encoder: Encoder) -> Callable[[np.ndarray], Vectors]:
    """A function that has a worker encode a waveform. Workers open an encoder by name, if it has one."""
    import cloudpickle

    choice = getattr(encoder, "choice", None)
    if choice and choice.name not in HAND_CRAFTED and Path(choice.name).is_dir():
        choice = replace(choice, name=str(Path(choice.name).absolute()))
    # As bytes, by which a worker knows the encoder that it has open already.
    work = cloudpickle.dumps((choice or encoder, recipe_of(encoder)))
    return lambda waveform: client.submit(_encode_on_worker, work, waveform, pure=False).result()


def _encode_on_worker(work: bytes, waveform: np.ndarray) -> Vectors:
    torch.set_num_threads(1)
    with _opening:
        encoder = _worker_encoder(work)
    return _encode(encoder, waveform)


@lru_cache(maxsize=1)
def _worker_encoder(work: bytes) -> Encoder:
    given, recipe = pickle.loads(work)
    encoder = open_encoder(given) if isinstance(given, EncoderChoice) else given
    if recipe_of(encoder) != recipe:
        raise SercompError("A Dask worker has other weights or another sercomp. Install the same ones and restart it.")
    load_detector()
    return encoder


def on_all_cores(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Map ``work`` over clips in order, one clip to a core.

    A clip is too small to share between cores well, and alone it cannot be changed by a batch's padding.
    """
    threads = torch.get_num_threads()

    def on_one_core(item: Item) -> Outcome:
        torch.set_num_threads(1)
        return work(item)

    try:
        yield from in_threads(on_one_core, items, threads)
    finally:
        torch.set_num_threads(threads)
