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
