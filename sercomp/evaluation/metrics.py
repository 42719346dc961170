"""Scores. A class that the test clips lack is left out of every average.

They equal scikit-learn's, whose checks of the input cost 20 to 150 times as much as the score.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sercomp.errors import SercompError


def checked_labels(predicted: Any, n_clips: int, classes: Iterable[Any], method: str) -> np.ndarray:
    """A method's predictions as an array. Anything but a class for each clip is refused, since it would score 0."""
    predicted, known = np.asarray(predicted), set(classes)
    if predicted.shape != (n_clips,):
        raise SercompError(f"{method} must predict one label for each of {n_clips} clips, not {predicted.shape}.")
    if strange := [label for label in dict.fromkeys(predicted.tolist()) if label not in known]:
        raise SercompError(
            f"{method} predicts {strange[0]!r}, which is not one of the labels {', '.join(sorted(map(str, known)))}. "
            "It must answer with the labels that it was trained on, not with their numbers or other names."
        )
    return predicted


def uar(true: np.ndarray, predicted: np.ndarray) -> float:
    """Unweighted average recall: the mean over classes of the share of clips that were recognised."""
    true, predicted = np.asarray(true), np.asarray(predicted)
    return float(np.mean([np.mean(predicted[true == label] == label) for label in np.unique(true)]))


def macro_f1(true: np.ndarray, predicted: np.ndarray) -> float:
    """The mean over classes of the harmonic mean of precision and recall."""
    true, predicted = np.asarray(true), np.asarray(predicted)
    pairs = ((true == label, predicted == label) for label in np.unique(true))
    return float(np.mean([2 * np.sum(real & said) / (real.sum() + said.sum()) for real, said in pairs]))


def stability(masks: np.ndarray) -> float:
    """Nogueira's index of a runs-by-features array: 1 for identical masks, and about 0 for random ones."""
    masks = np.asarray(masks, dtype=float)
    share = masks.mean()
    return float(1 - masks.var(axis=0, ddof=1).mean() / (share * (1 - share)))
