"""Run an encoder over a table of clips, through the cache."""

import logging
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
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
from sercomp.errors import AudioError, SercompError, or_error
from sercomp.features.cache import FeatureCache
from sercomp.features.encoder import Encoder, EncoderChoice, Vectors
from sercomp.features.featureset import FeatureSet
from sercomp.features.registry import HAND_CRAFTED, open_encoder
from sercomp.folders import cache_folder
from sercomp.threads import Item, Outcome, in_threads

log = logging.getLogger(__name__)
Encode = Callable[[list[np.ndarray]], list[Vectors | AudioError]]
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

    The table needs ``path``, and may have ``start``, ``end`` and ``channel``. Clips are cached a few at a time, so
    an interrupted run resumes where it stopped. On a cluster the files and the cache stay with this process,
    and the workers are sent waveforms.
    """
    client = active_client()
    if client is None:
        load_detector()
    encode = partial(_encode, encoder) if client is None else _encoding_on(client, encoder)
    # A few clips are still spread over all cores.
    at_once = 1 if client else min(encoder.clips_at_once, len(clips) // (4 * torch.get_num_threads()) + 1)
    every = list(stretches(clips))
    batches = (every[first : first + at_once] for first in range(0, len(every), at_once))
    with closing(cache_of(encoder)) as cache:
        work = partial(_features_of, cache, encoder.blocks, encode)
        if client is None:
            yield from chain.from_iterable(on_all_cores(work, batches))
        else:
            in_flight = max(2 * sum(client.nthreads().values()), _FEWEST_IN_FLIGHT)
            yield from chain.from_iterable(in_threads(work, batches, min(in_flight, _MOST_IN_FLIGHT)))


def cache_of(encoder: Encoder) -> FeatureCache:
    return FeatureCache(cache_folder(), recipe_of(encoder) | encoder.implementation())


def _features_of(
    cache: FeatureCache, blocks: tuple[str, ...], encode: Encode, batch: list[Stretch]
) -> list[tuple[str, Vectors] | AudioError]:
    fingerprints: list[str | AudioError] = []
    found: dict[str | AudioError, Vectors | AudioError] = {}
    waveforms = {}
    for stretch in batch:
        if isinstance(recording := or_error(decode, *stretch), AudioError):
            fingerprints.append(recording)
            continue
        fingerprints.append(fingerprint := recording.fingerprint())
        if (vectors := cache.get(fingerprint)).keys() >= set(blocks):
            found[fingerprint] = vectors
        else:
            waveforms[fingerprint] = waveform_of(recording)
    if waveforms:
        new = dict(zip(waveforms, encode(list(waveforms.values())), strict=True))
        cache.put_all({fingerprint: vectors for fingerprint, vectors in new.items() if isinstance(vectors, dict)})
        found.update(new.items())
    outcomes: Any = ((fingerprint, found.get(fingerprint, fingerprint)) for fingerprint in fingerprints)
    return [vectors if isinstance(vectors, AudioError) else (fingerprint, vectors) for fingerprint, vectors in outcomes]


def _encode(encoder: Encoder, waveforms: list[np.ndarray]) -> list[Vectors | AudioError]:
    speeches = [or_error(keep_speech, waveform) for waveform in waveforms]
    encoded = encoder.encode_each([speech for speech in speeches if not isinstance(speech, AudioError)])
    return [speech if isinstance(speech, AudioError) else next(encoded) for speech in speeches]


def _encoding_on(client: Any, encoder: Encoder) -> Encode:
    """A function that has a worker encode waveforms. Workers open an encoder by name, if it has one."""
    import cloudpickle

    choice = getattr(encoder, "choice", None)
    if choice and choice.name not in HAND_CRAFTED and Path(choice.name).is_dir():
        choice = replace(choice, name=str(Path(choice.name).absolute()))
    # As bytes, by which a worker knows the encoder that it has open already.
    work = cloudpickle.dumps((choice or encoder, recipe_of(encoder)))
    return lambda waveforms: client.submit(_encode_on_worker, work, waveforms, pure=False).result()


def _encode_on_worker(work: bytes, waveforms: list[np.ndarray]) -> list[Vectors | AudioError]:
    torch.set_num_threads(1)
    with _opening:
        encoder = _worker_encoder(work)
    return _encode(encoder, waveforms)


@lru_cache(maxsize=1)
def _worker_encoder(work: bytes) -> Encoder:
    given, recipe = pickle.loads(work)
    encoder = open_encoder(given) if isinstance(given, EncoderChoice) else given
    if recipe_of(encoder) != recipe:
        raise SercompError("A Dask worker has other weights or another sercomp. Install the same ones and restart it.")
    load_detector()
    return encoder


def on_all_cores(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Map ``work`` over items in order, each on one core: the number of threads would change a sum's rounding."""
    threads = torch.get_num_threads()

    def on_one_core(item: Item) -> Outcome:
        torch.set_num_threads(1)
        return work(item)

    try:
        yield from in_threads(on_one_core, items, threads)
    finally:
        torch.set_num_threads(threads)
