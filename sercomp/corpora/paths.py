"""One spelling for each file, so that comparing paths compares recordings."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath

Listing = dict[str, os.DirEntry[str] | None]


def folded(name: str) -> str:
    """A name without the differences that people do not see: letter case, spacing and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def resolved_paths(paths: Iterable[str | PurePath]) -> list[str]:
    """Absolute paths without ``..`` or links, in the letter case on disk. Each folder is listed once."""
    listings: dict[str, Listing] = {}
    resolved = []
    for path in paths:
        anchor, *names = PurePath(path).parts
        found = anchor.upper()
        for name in names:
            if found not in listings:
                listings[found] = _listing(found)
            entry = listings[found].get(name) or listings[found].get(f"/{folded(name)}")
            found = entry.path if entry else str(PurePath(found, name))
            if not entry or entry.is_symlink():
                # A name that the system cannot encode is reported later, like any missing file.
                with suppress(UnicodeEncodeError):
                    found = os.path.realpath(found)
        resolved.append(found)
    return resolved


def _listing(folder: str) -> Listing:
    """A folder's entries by their name, and by ``/`` and their folded name unless that fits two."""
    listing: Listing = {}
    try:
        for entry in list(os.scandir(folder)):
            key = f"/{folded(entry.name)}"
            listing |= {entry.name: entry, key: None if key in listing else entry}
    except (OSError, UnicodeEncodeError):
        return {}
    return listing
