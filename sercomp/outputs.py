"""Write a command's output without destroying anything of the user's.

A hidden receipt in the output folder lists the digest and name of each file that sercomp wrote there. A file is
replaced only while it matches its line, so one that came from elsewhere, or was edited since, is safe.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from sercomp.errors import SercompError
from sercomp.folders import remove_abandoned_scratch, replacing

RECEIPT = ".sercomp-outputs"
#: The settings with which a report of version 0.1.0 ends.
_FIRST_REPORT = re.compile(rb"&#34;sercomp&#34;: &#34;0\.1\.0&#34;[^<]*</pre>\s+</body>\s+</html>\Z")


def require_writable(folder: Path) -> None:
    """Refuse a folder that can be neither made nor written to. Nothing is made yet."""
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise SercompError(f"{nearest} is a file, where the output needs a folder. Choose another name.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise SercompError(f"Cannot write in {nearest}: {error.strerror}. Choose another place.") from error
    remove_abandoned_scratch(folder)


def require_replaceable(*paths: Path) -> None:
    """Refuse files that `write_outputs` would not write. Call it before the work, so that a refusal costs nothing."""
    for path in paths:
        require_writable(path.parent)
        receipt = path.parent / RECEIPT
        if path.exists() and not path.is_file():
            raise SercompError(f"{path} is not a file, so the output cannot take its place. Choose another name.")
        for kept in (path, receipt):
            if kept.exists() and not os.access(kept, os.W_OK):
                raise SercompError(f"{kept} is read-only. Choose another place for the output.")
        if path.exists() and path.stat().st_size and not _is_ours(path, receipt):
            raise SercompError(
                f"The output would overwrite {path}, which was changed after sercomp wrote it, or is not on record as "
                "sercomp's, so it may hold someone's work. Move or delete it, or choose another place."
            )


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together. However the process ends, none is there without those before it."""
    require_replaceable(*contents)
    with ExitStack() as renames:
        # The stack unwinds backwards, so the first file is the first to take its place.
        for path, content in reversed(list(contents.items())):
            scratch = renames.enter_context(replacing(path))
            scratch.write_bytes(content)
            if path.exists():
                scratch.chmod(path.stat().st_mode)
            with (path.parent / RECEIPT).open("ab") as receipt:
                receipt.write(_receipt_line(path, scratch))
        for path in reversed(list(contents)[1:]):
            path.resolve().unlink(missing_ok=True)


def _is_ours(path: Path, receipt: Path) -> bool:
    """Whether sercomp wrote a file, and nobody has changed it since.

    Version 0.1.0 kept no receipt. Its `evaluate` wrote three files in turn, moments apart, which an edit upsets.
    """
    if receipt.exists():
        return _receipt_line(path) in receipt.read_bytes()
    files = [path.parent / name for name in ("results.csv", "predictions.csv", "report.html")]
    if path not in files or not all(file.is_file() for file in files):
        return False
    results, predictions, report = (file.stat().st_mtime for file in files)
    return results <= predictions < report < results + 60 and bool(_FIRST_REPORT.search(files[-1].read_bytes()))


def _receipt_line(path: Path, stand_in: Path | None = None) -> bytes:
    with (stand_in or path).open("rb") as file:
        return os.fsencode(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
