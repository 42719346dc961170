"""Refuse an experiment from its tables of clips alone, so that a mistake costs no extraction."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from sercomp.evaluation.guards import require_separate_tables
from sercomp.evaluation.trial import fit_method
from sercomp.features.featureset import FeatureSet
from sercomp.methods.contract import access_of
from sercomp.methods.registry import make_method

_CLIPS_EACH, _TARGET_CLIPS, _WIDTH = 3, 100, 8


def stand_in(clips: pd.DataFrame) -> FeatureSet:
    """Clips with synthetic features that tell their classes apart, and with no two recordings alike."""
    classes = pd.factorize(clips["emotion"], sort=True)[0]
    X = np.random.default_rng(0).normal(classes[:, None], size=(len(clips), _WIDTH)).astype("f4")
    fingerprints = clips["corpus"] + "/" + np.arange(len(clips)).astype(str)
    return FeatureSet(clips.assign(fingerprint=fingerprints), {"synthetic": X}, {})


def require_feasible(sources: FeatureSet, targets: Sequence[FeatureSet], methods: Iterable[str]) -> None:
    """Check a transfer between stand-ins, and fit each named method on a few clips of each speaker.

    So a method states its needs, such as two sources or known genders, in one place: its own ``fit``. A ``labelled``
    one is spared, because its needs are a pool, which the protocol checks, and a number of features.
    """
    for target in targets:
        require_separate_tables(sources.clips, target.clips)
    few = sources.take(sources.clips.groupby(["corpus", "person", "emotion"]).cumcount() < _CLIPS_EACH)
    X_target = min(targets, key=len).X[:_TARGET_CLIPS]
    for estimator in map(make_method, methods):
        if (access := access_of(estimator)) != "labelled":
            fit_method(estimator, few, 0, X_target if access == "unlabelled" else None)
