"""Splits of the sources that never put a speaker on both sides."""

from dataclasses import dataclass

import numpy as np

from sercomp.errors import SercompError, unknown_name

_DRAWS = 200


@dataclass(frozen=True)
class Fold:
    """The rows to train on, and the sets of rows that each give one validation score."""

    train: np.ndarray
    validation_sets: tuple[np.ndarray, ...]


def as_groups(labels: np.ndarray | None, n_clips: int) -> np.ndarray:
    """Number the corpora from 0. Without labels, all clips are one corpus."""
    return np.zeros(n_clips, int) if labels is None else np.unique(labels, return_inverse=True)[1]


def hold_out_speakers(
    y: np.ndarray,
    speaker: np.ndarray,
    corpus: np.ndarray,
    share: float,
    rng: np.random.Generator,
    spare: int = 1,
    barred: np.ndarray | None = None,
    fewest: int = 1,
) -> np.ndarray:
    """Mark the clips of about ``share`` of each corpus's speakers, and of ``fewest`` where it can.

    Each corpus keeps at least ``spare`` speakers back, so one that has no more gives none. Speakers with
    ``barred`` clips are never drawn. A draw is repeated when either side lacks one of the corpus's classes.
    """
    y, speaker = as_groups(y, len(y)), as_groups(speaker, len(y))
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
    for _ in range(_DRAWS):
        drawn = rng.choice(eligible, n, replace=False)
        held = np.isin(speaker, drawn)
        cover = (len(np.unique(y[~held])), len(np.unique(y[held])))
        if cover > best_cover:
            best, best_cover = drawn, cover
        if cover == (n_classes, n_classes):
            break
    return best


def validation_folds(
    form: str,
    y: np.ndarray,
    speaker: np.ndarray | None,
    corpus: np.ndarray | None,
    rng: np.random.Generator,
    share: float = 0.25,
    tuned_on: np.ndarray | None = None,
) -> list[Fold]:
    """Split the sources for a search.

    - ``speakers``: one classifier, scored on held-out speakers of each corpus.
    - ``corpora``: a classifier per corpus, trained on the others and scored on that one.
    - ``pooled``: one classifier, scored on all the held-out speakers as one set.

    Speakers that the encoder was ``tuned_on`` only train. Without ``speaker``, each clip is its own speaker.
    """
    corpus = as_groups(corpus, len(y))
    speaker = np.arange(len(y)) if speaker is None else as_groups(speaker, len(y))
    groups = np.unique(corpus)
    if form == "corpora":
        fresh = np.ones(len(y), bool) if tuned_on is None else ~tuned_on
        folds = [
            Fold(np.flatnonzero(~np.isin(speaker, speaker[own])), (np.flatnonzero(own & fresh),))
            for own in (corpus == group for group in groups)
        ]
        return [fold for fold in folds if len(fold.train) and len(fold.validation_sets[0])]
    if form not in ("speakers", "pooled"):
        raise unknown_name("validation form", form, ("speakers", "corpora", "pooled"))
    held = hold_out_speakers(y, speaker, corpus, share, rng, barred=tuned_on)
    if not held.any():
        raise SercompError("Validation needs a source with at least two speakers, and there is none.")
    sets = [held] if form == "pooled" else [held & (corpus == group) for group in groups]
    return [Fold(np.flatnonzero(~held), tuple(np.flatnonzero(rows) for rows in sets if rows.any()))]
