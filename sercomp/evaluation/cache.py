"""Finished trials of an experiment on disk, so that a run resumes. Each is one compressed JSON file."""

import gzip
import hashlib
import io
import json
import pickle
import sys
import time
import zlib
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any

import joblib
import pandas as pd
import psutil

from sercomp.evaluation.trial import Outcome, Trial
from sercomp.features.cache import using_cache
from sercomp.features.featureset import FeatureSet
from sercomp.folders import cache_folder, replacing

PACKAGE = Path(__file__).parents[1]
_BEGAN = psutil.Process().create_time()
_LIBRARIES = ("deap", "numpy", "pandas", "scikit-learn", "scipy", "torch")


class TrialCache:
    """Outcomes, filed under all that decides them: the data, every field of the trial, and the code."""

    def __init__(self) -> None:
        self._folder = cache_folder() / "trials" / code_version()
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


@cache
def code_version() -> str:
    """A digest of sercomp's source, and of the versions of Python and of the libraries that it computes with."""
    # A build's suffix, as in 2.6+cpu, is left out, so that a laptop can drive workers with GPUs.
    versions = [sys.version_info[:2], *(version(name).partition("+")[0] for name in _LIBRARIES)]
    sources = [(path.relative_to(PACKAGE).as_posix(), path.read_text(encoding="utf-8")) for path in _sources()]
    return hashlib.sha256(repr((versions, sources)).encode()).hexdigest()[:20]


def is_edited() -> bool:
    """Whether the code changed on disk after this process began, so that it may be running either version."""
    loaded = [sys.modules.get(name) for name in ("numpy", "pandas", "sklearn", "scipy", "torch")]
    files = _sources() + [Path(module.__file__) for module in loaded if module and module.__file__]
    now = time.time()
    try:
        return any(_BEGAN <= path.stat().st_mtime <= now for path in files)
    except FileNotFoundError:
        return True


def _sources() -> list[Path]:
    return sorted(path for path in PACKAGE.rglob("*.py") if path.stem.isidentifier())


def libraries_of(estimator: Any) -> dict[str, str] | None:
    """The version of each installed library that an estimator is made of.

    None means that it holds the user's own code, which could change in ways that nothing here would see.
    """
    walk = _ModuleWalk(io.BytesIO())
    try:
        walk.dump(estimator)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    versions = {}
    for name in sorted(walk.packages - {"sercomp"} - (sys.stdlib_module_names - {"__main__"})):
        package = sys.modules.get(name)
        is_installed = {"site-packages", "dist-packages"} & set(Path(getattr(package, "__file__", None) or "").parts)
        if not is_installed or not (number := getattr(package, "__version__", None)):
            return None
        versions[name] = str(number)
    return versions


class _ModuleWalk(pickle.Pickler):
    """Notes the package of every class and function that it meets."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.packages: set[str] = set()

    def reducer_override(self, thing: Any) -> Any:
        owner = thing if isinstance(thing, type | FunctionType) else type(thing)
        self.packages.add(str(owner.__module__).partition(".")[0])
        return NotImplemented
