"""Finished trials of an experiment on disk, so that a run resumes. Each is one compressed JSON file."""

import gzip
import hashlib
import io
import json
import pickle
import sys
import time
import zlib
from collections.abc import Sequence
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


def trial_paths(trials: Sequence[Trial]) -> dict[int, Path]:
    """The file of each trial that can be kept safely, named by all that decides it: data, settings and code."""

    @cache
    def digest(features: FeatureSet) -> str:
        # Where the audio lies decides nothing, so a corpus may move.
        return joblib.hash((features.clips.drop(columns="path", errors="ignore").to_csv(), features.X), "sha1")

    paths, folder = {}, cache_folder() / "trials" / code_version()
    for number, trial in enumerate(trials):
        if not trial.keep_model and (libraries := libraries_of(trial.estimator)) is not None:
            settings = vars(trial) | {"sources": digest(trial.sources), "targets": list(map(digest, trial.targets))}
            paths[number] = folder / f"{joblib.hash((settings, libraries), 'sha1')}.json.gz"
    return {} if is_edited() else paths


def read_trial(path: Path) -> list[Outcome]:
    """The kept outcomes. There are none when their file is missing or fails its checksum."""
    try:
        kept = json.loads(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValueError, zlib.error):
        return []
    return [Outcome(scores, pd.DataFrame(columns).astype(types)) for scores, columns, types in kept]


def write_trial(path: Path, outcomes: list[Outcome]) -> None:
    kept = [(o.scores, o.predictions.to_dict("list"), o.predictions.dtypes.astype(str).to_dict()) for o in outcomes]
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
    packages = set()

    class Walk(pickle.Pickler):
        def reducer_override(self, thing: Any) -> Any:
            owner = thing if isinstance(thing, type | FunctionType) else type(thing)
            packages.add(str(owner.__module__).partition(".")[0])
            return NotImplemented

    try:
        Walk(io.BytesIO()).dump(estimator)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    versions = {}
    for name in sorted(packages - {"sercomp"} - (sys.stdlib_module_names - {"__main__"})):
        package = sys.modules.get(name)
        is_installed = {"site-packages", "dist-packages"} & set(Path(getattr(package, "__file__", None) or "").parts)
        if not is_installed or not (number := getattr(package, "__version__", None)):
            return None
        versions[name] = str(number)
    return versions
