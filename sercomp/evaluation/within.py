"""Scores inside one corpus, and of single predictions, for comparison with the cross-corpus protocol."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from sercomp.corpora.table import EMOTIONS
from sercomp.evaluation.metrics import checked_labels
from sercomp.evaluation.statistics import uar_with_interval
from sercomp.features.featureset import FeatureSet
from sercomp.methods.contract import fit_with, seeded


def score(features: FeatureSet, predicted: np.ndarray) -> pd.Series:
    """``uar``, ``low`` and ``high`` of some predictions for these clips."""
    predicted = checked_labels(predicted, len(features), {*features.y, *EMOTIONS}, "The method")
    return uar_with_interval(features.clips.assign(speaker=features.clips["person"], predicted=predicted))


def cross_predict(
    estimator: Any, features: FeatureSet, apart: str = "person", folds: int = 4, seed: int = 0
) -> np.ndarray:
    """Predict every clip with a model that was trained on the other folds.

    Clips that agree in the column ``apart`` stay in one fold. ``person`` is honest; ``fingerprint`` splits
    clips at random, which lets speakers leak.
    """
    groups = features.column(apart)
    splitter = GroupKFold(min(folds, len(set(groups))), shuffle=True, random_state=seed)
    predicted = np.empty_like(features.y)
    for train, test in splitter.split(features.X, groups=groups):
        fitted = fit_with(seeded(estimator, seed), features.X[train], features.y[train], speaker=groups[train])
        predicted[test] = checked_labels(fitted.predict(features.X[test]), len(test), features.y, "The method")
    return predicted
