"""Finished cells of an experiment on disk, so that a run resumes. Each is one compressed JSON file."""

import gzip
import hashlib
import json
import zlib
from dataclasses import fields
from pathlib import Path

import joblib
import pandas as pd

from sercomp.evaluation.code_version import code_version, is_edited, libraries_of
from sercomp.evaluation.trial import Outcome, Trial
from sercomp.features.cache import using_cache
from sercomp.features.featureset import FeatureSet
from sercomp.folders import cache_folder, replacing


class TrialCache:
    """Outcomes, filed under all that decides them: the data, every field of the trial, and the code."""

    def __init__(self) -> None:
        self._folder = cache_folder() / "cells" / code_version()
        self._digests: dict[FeatureSet, str] = {}
        self._is_trusted = not is_edited()

    def path_of(self, trial: Trial) -> Path | None:
        """The file of a trial's outcomes, or None when they cannot be kept safely."""
        if trial.keep_model or not self._is_trusted or (libraries := libraries_of(trial.estimator)) is None:
            return None
        settings = {field.name: getattr(trial, field.name) for field in fields(trial)}
        settings |= {"sources": self._digest(trial.sources), "targets": [self._digest(t) for t in trial.targets]}
        return self._folder / f"{joblib.hash((settings, libraries), 'sha1')}.json.gz"

    def _digest(self, features: FeatureSet) -> str:
        if features not in self._digests:
            # Where the audio lies decides nothing, so a corpus may move.
            table = features.clips.drop(columns="path", errors="ignore").to_csv(index=False)
            digest = hashlib.sha256(repr((table, features.X.shape, features.X.dtype)).encode())
            digest.update(features.X.tobytes())
            self._digests[features] = digest.hexdigest()
        return self._digests[features]


def read_trial(path: Path | None) -> list[Outcome] | None:
    """The kept outcomes, or None when there are none or their file fails its checksum."""
    try:
        kept = json.loads(gzip.decompress(path.read_bytes())) if path else None
    except (OSError, EOFError, ValueError, zlib.error):
        return None
    return kept and [Outcome(scores, pd.DataFrame(columns).astype(types)) for scores, columns, types in kept]


def write_trial(path: Path | None, outcomes: list[Outcome]) -> None:
    if path is None or is_edited():
        return
    kept = [
        (
            outcome.scores,
            {name: column.tolist() for name, column in outcome.predictions.items()},
            outcome.predictions.dtypes.astype(str).to_dict(),
        )
        for outcome in outcomes
    ]
    text = json.dumps(kept, default=lambda value: None if pd.isna(value) else value.item())
    with using_cache(path.parent), replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(text.encode(), 3))
