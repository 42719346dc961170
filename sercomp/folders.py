"""Where sercomp keeps things, and how it writes them whole or not at all."""

import os
import platform
import shutil
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
import psutil

_SCRATCH = ".sercomp-scratch"
_MACHINE = str(zlib.crc32(platform.node().encode()))
_DAY = 24 * 60 * 60


def data_folder() -> Path:
    """The folder with one subfolder of audio per corpus: ``SERCOMP_DATA``, or the user's data folder."""
    return Path(os.environ.get("SERCOMP_DATA") or platformdirs.user_data_dir("sercomp")).expanduser()


def cache_folder() -> Path:
    """The folder of recomputable features and results: ``SERCOMP_CACHE``, or the user's cache folder."""
    return Path(os.environ.get("SERCOMP_CACHE") or platformdirs.user_cache_dir("sercomp")).expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a folder, which takes the place of ``path`` once it is written whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned_scratch(path.parent)
    scratch = path.parent / f"{_SCRATCH}_{_MACHINE}_{os.getpid()}_{uuid.uuid4().hex}"
    try:
        scratch.mkdir()
        yield (new := scratch / f"new{path.suffix}")
        if new.is_file():
            with new.open("rb+") as file:
                os.fsync(file.fileno())
        elif new.is_dir() and path.is_dir():
            (scratch / "old").mkdir()
            path.rename(scratch / "old" / path.name)
        new.replace(path)
    except OSError as error:
        if error.errno and _SCRATCH in str(error.filename or _SCRATCH):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        _remove(scratch)


def remove_abandoned_scratch(folder: Path) -> None:
    """Remove what killed processes left. Another machine's process may be alive, so its scratch gets a day."""
    for scratch in folder.glob(f"{_SCRATCH}_*_*_*"):
        _, machine, process, _ = scratch.name.split("_", 3)
        with suppress(OSError, ValueError):
            is_dead = machine == _MACHINE and not psutil.pid_exists(int(process))
            if is_dead or time.time() - scratch.stat().st_mtime > _DAY:
                _remove(scratch)


def _remove(scratch: Path) -> None:
    """A folder that was moved aside, and whose successor never came, goes back first."""
    for old in scratch.glob("old/*"):
        if not (home := scratch.parent / old.name).exists():
            old.rename(home)
    shutil.rmtree(scratch, ignore_errors=True)
