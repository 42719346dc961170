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
    """The folder of recomputable features and results: ``SERCOMP_CACHE``, or the user's cache folder."""
    return Path(os.environ.get("SERCOMP_CACHE") or platformdirs.user_cache_dir("sercomp")).expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` only once it has been written whole."""
    if path.is_char_device() or path.is_fifo():
        # Such as /dev/stdout, which must be written to and never replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        if scratch.is_file():
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.errno and str(error.filename or scratch) == str(scratch):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        scratch.unlink(missing_ok=True)
