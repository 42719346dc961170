"""Which code computes a result, so that one from other code is never taken for it."""

import hashlib
import io
import pickle
import sys
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any

import psutil

PACKAGE = Path(__file__).parents[1]
_BEGAN = psutil.Process().create_time()
_LIBRARIES = ("deap", "numpy", "pandas", "scikit-learn", "scipy", "torch")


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
