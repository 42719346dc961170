"""Scores. A class that the test clips lack is left out of every average."""

import numpy as np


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
