"""Where sercomp keeps things, and how it writes them safely."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """The folder with one subfolder of audio per corpus: ``SERCOMP_DATA``, or the user's data folder."""
    return Path(os.environ.get("SERCOMP_DATA") or platformdirs.user_data_dir("sercomp")).expanduser()


def cache_folder() -> Path:
    """The folder of recomputable features: ``SERCOMP_CACHE``, or the user's cache folder."""
    return Path(os.environ.get("SERCOMP_CACHE") or platformdirs.user_cache_dir("sercomp")).expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` only once it has been written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
