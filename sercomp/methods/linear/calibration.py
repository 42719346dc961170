"""Temperature scaling, and how to tell whether probabilities mean what they say."""

import numpy as np
import pandas as pd
from scipy import optimize, special

BINS = 10
_LOG_TEMPERATURES = (-8.0, 8.0)


def fit_temperature(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> float:
    """The temperature with the least log loss on clips with class numbers ``codes`` and weights that sum to 1.

    As in Platt's scaling, one clip's worth of doubt is spread over the classes. Without it, a few clips that
    were all recognised would make every later answer certain.
    """
    doubt = 1 / (len(codes) + 1)
    targets = (1 - doubt) * (codes[:, None] == np.arange(scores.shape[1])) + doubt / scores.shape[1]

    def loss(log_temperature: float) -> float:
        return -weights @ (targets * special.log_softmax(scores / np.exp(log_temperature), axis=1)).sum(axis=1)

    best = optimize.minimize_scalar(loss, bounds=_LOG_TEMPERATURES, method="bounded", options={"xatol": 1e-8})
    return float(np.exp(best.x))


def reliability(confidence: np.ndarray, right: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """A row for each tenth of the confidence scale that has clips: their share, confidence and accuracy."""
    bins = np.minimum((np.asarray(confidence) * BINS).astype(int), BINS - 1)
    share, stated, found = (np.bincount(bins, weights * values, BINS) for values in (1, confidence, right))
    used = share > 0
    return pd.DataFrame(
        {
            "share": share[used] / share.sum(),
            "confidence": stated[used] / share[used],
            "accuracy": found[used] / share[used],
        }
    )


def calibration_error(confidence: np.ndarray, right: np.ndarray, weights: np.ndarray) -> float:
    """The expected calibration error (ECE): how far accuracy lies from confidence, on average over the bins."""
    bins = reliability(confidence, right, weights)
    return float(bins["share"] @ (bins["confidence"] - bins["accuracy"]).abs())
