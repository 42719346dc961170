"""Splits of the sources that never put a speaker on both sides, and the tuner that chooses a setting on them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sercomp.errors import SercompError, unknown_name

_ATTEMPTS = 200
#: Side information, such as each clip's corpus or speaker. None when it is unknown.
PerClip = np.ndarray | None
#: The rows to train on, and the rows that are held out.
Split = tuple[np.ndarray, np.ndarray]
Candidate = TypeVar("Candidate")


class Fold(NamedTuple):
    """The rows to train on, and the sets of rows that each give one validation score."""

    train: np.ndarray
    validation_sets: tuple[np.ndarray, ...]


def as_groups(labels: PerClip, n_clips: int) -> np.ndarray:
    """Number the corpora from 0. Without labels, all clips are one corpus."""
    return np.zeros(n_clips, int) if labels is None else np.unique(labels, return_inverse=True)[1]


def _as_speakers(labels: PerClip, n_clips: int) -> np.ndarray:
    """Number the speakers from 0. Without labels, each clip is its own speaker."""
    return np.arange(n_clips) if labels is None else as_groups(labels, n_clips)


def hold_out_speakers(
    y: np.ndarray,
    speaker: PerClip,
    corpus: PerClip,
    share: float,
    rng: np.random.Generator,
    spare: int = 1,
    barred: PerClip = None,
    fewest: int = 1,
) -> np.ndarray:
    """Mark the clips of about ``share`` of each corpus's speakers, and of ``fewest`` where it can.

    Each corpus keeps at least ``spare`` speakers back, so one that has no more gives none. Speakers with
    ``barred`` clips are never drawn. A draw is repeated when either side lacks one of the corpus's classes.
    """
    y, speaker, corpus = as_groups(y, len(y)), _as_speakers(speaker, len(y)), as_groups(corpus, len(y))
    ineligible = np.array([], int) if barred is None else np.unique(speaker[barred])
    held_speakers = np.array([], int)
    for group in np.unique(corpus):
        rows = np.flatnonzero(corpus == group)
        present = np.unique(speaker[rows])
        eligible = np.setdiff1d(present, ineligible)
        # One of the spare speakers may be a barred one, since that one is only needed for training.
        n_held = min(max(round(share * len(present)), fewest), len(present) - spare, len(eligible) - spare + 1)
        if n_held > 0:
            held_speakers = np.union1d(held_speakers, _draw(y[rows], speaker[rows], eligible, n_held, rng))
        # A speaker who is in two corpora gets one role.
        ineligible = np.union1d(ineligible, present)
    return np.isin(speaker, held_speakers)


def _draw(y: np.ndarray, speaker: np.ndarray, eligible: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """The first draw with every class on both sides, or failing that the one that comes closest."""
    n_classes, best, best_cover = len(np.unique(y)), eligible[:n], (0, 0)
    for _ in range(_ATTEMPTS):
        drawn = rng.choice(eligible, n, replace=False)
        held = np.isin(speaker, drawn)
        cover = (len(np.unique(y[~held])), len(np.unique(y[held])))
        if cover > best_cover:
            best, best_cover = drawn, cover
        if cover == (n_classes, n_classes):
            break
    return best


def corpus_splits(y: np.ndarray, speaker: PerClip, corpus: PerClip, tuned_on: PerClip = None) -> list[Split]:
    """Hold out each corpus in turn, and train on the other corpora's other speakers. ``tuned_on`` clips only train."""
    speaker, corpus = _as_speakers(speaker, len(y)), as_groups(corpus, len(y))
    fresh = True if tuned_on is None else ~tuned_on
    members = (corpus == group for group in np.unique(corpus))
    return _usable(y, ((~np.isin(speaker, speaker[own]), own & fresh) for own in members))


def speaker_splits(
    y: np.ndarray,
    speaker: PerClip,
    corpus: PerClip,
    rng: np.random.Generator,
    draws: int = 1,
    share: float = 0.25,
    tuned_on: PerClip = None,
) -> list[Split]:
    """Hold out ``share`` of each corpus's speakers, ``draws`` times over. ``tuned_on`` speakers only train."""
    drawn = (hold_out_speakers(y, speaker, corpus, share, rng, barred=tuned_on) for _ in range(draws))
    return _usable(y, ((~held, held) for held in drawn))


def _usable(y: np.ndarray, masks: Iterable[Split]) -> list[Split]:
    """As row numbers, the splits that have two classes to train on and a clip to score."""
    splits = ((np.flatnonzero(train), np.flatnonzero(held)) for train, held in masks)
    return [(train, held) for train, held in splits if len(held) and len(np.unique(y[train])) > 1]


def source_splits(
    y: np.ndarray, speaker: PerClip, corpus: PerClip, rng: np.random.Generator, draws: int = 1, share: float = 0.25
) -> list[Split]:
    """Leave one corpus out or, when there is only one or all have the same speakers, hold out speakers."""
    return corpus_splits(y, speaker, corpus) or speaker_splits(y, speaker, corpus, rng, draws, share)


def tune(
    candidates: Sequence[Candidate],
    score: Callable[[np.ndarray, np.ndarray], Iterable[float]],
    y: np.ndarray,
    speaker: PerClip,
    corpus: PerClip,
    random_state: int | None,
    draws: int = 1,
) -> tuple[Candidate, dict[Candidate, float]]:
    """Return the candidate with the best mean score on the `source_splits`, the first of equals, and each one's mean.

    ``score(train, held)`` scores all the candidates on one split. With no split, the middle candidate is taken.
    """
    rng = np.random.default_rng(random_state)
    if len(candidates) == 1 or not (splits := source_splits(y, speaker, corpus, rng, draws)):
        return candidates[len(candidates) // 2], {}
    means = np.mean([list(score(train, held)) for train, held in splits], axis=0)
    return candidates[means.argmax()], dict(zip(candidates, means.tolist(), strict=True))


def validation_folds(
    form: str, y: np.ndarray, speaker: PerClip, corpus: PerClip, rng: np.random.Generator, tuned_on: PerClip = None
) -> list[Fold]:
    """Split the sources for a search.

    - ``speakers``: one classifier, scored on held-out speakers of each corpus.
    - ``corpora``: a classifier per corpus, trained on the others and scored on that one.
    - ``pooled``: one classifier, scored on all the held-out speakers as one set.
    """
    if form == "corpora":
        return [Fold(train, (held,)) for train, held in corpus_splits(y, speaker, corpus, tuned_on)]
    if form not in ("speakers", "pooled"):
        raise unknown_name("validation form", form, ("speakers", "corpora", "pooled"))
    if not (splits := speaker_splits(y, speaker, corpus, rng, tuned_on=tuned_on)):
        raise SercompError("Validation needs a source with at least two speakers, and two classes left to train on.")
    train, held = splits[0]
    groups = as_groups(None if form == "pooled" else corpus, len(y))[held]
    return [Fold(train, tuple(held[groups == group] for group in np.unique(groups)))]
