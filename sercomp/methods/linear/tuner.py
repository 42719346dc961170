"""Choose a setting of an adaptation method by letting a part of the sources play the target."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.linear.svm import PENALTIES, LeastSquaresSVM
from sercomp.methods.splits import hold_out_speakers, validation_folds

#: Takes the rows to train on and the rows that play the target. Gives the latter's labels under each candidate.
Validate = Callable[[np.ndarray, np.ndarray], Iterable[np.ndarray]]


def validated_choice(
    candidates: Sequence[float],
    rehearse: Validate,
    y: np.ndarray,
    corpus: np.ndarray,
    speaker: np.ndarray | None,
    random_state: int | None,
) -> tuple[float, dict[float, float]]:
    """Return the candidate with the best mean UAR, the first of equals, and the UAR of each.

    Each source corpus plays the target once. With one corpus, a quarter of its speakers do. With nothing to
    hold out, the middle candidate is taken.
    """
    splits = _splits(y, corpus, speaker, np.random.default_rng(random_state)) if len(candidates) > 1 else []
    if not splits:
        return candidates[len(candidates) // 2], {}
    scores = np.mean(
        [(np.array(list(rehearse(train, held))) == y[held]) @ balanced_weights(y[held]) for train, held in splits], 0
    )
    return candidates[scores.argmax()], dict(zip(candidates, scores.tolist(), strict=True))


def classify(known: np.ndarray, y: np.ndarray, corpus: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """The labels that a rehearsal gives. Its SVM keeps the middle penalty, so that only one thing is tuned."""
    return LeastSquaresSVM(PENALTIES[len(PENALTIES) // 2]).fit(known, y, corpus).predict(unknown)


def _splits(
    y: np.ndarray, corpus: np.ndarray, speaker: np.ndarray | None, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    splits = [(fold.train, *fold.validation_sets) for fold in validation_folds("corpora", y, speaker, corpus, rng)]
    if not splits:
        held = hold_out_speakers(y, np.arange(len(y)) if speaker is None else speaker, corpus, 0.25, rng)
        splits = [(np.flatnonzero(~held), np.flatnonzero(held))]
    return [(train, held) for train, held in splits if len(held) and len(np.unique(y[train])) > 1]
