"""The recorded tables of the full study, each with a JSON file that says how it was made."""

import json
import os
import platform
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from sercomp.book.sources import SHIPPED, book_root
from sercomp.errors import SercompError
from sercomp.features.provenance import recording_provenance
from sercomp.folders import replacing

_LIBRARIES = ("sercomp", "numpy", "scikit-learn", "torch", "transformers")


def recorded(name: str) -> pd.DataFrame:
    """Read a table of the full study."""
    return pd.read_csv(book_root() / "book" / "results" / f"{name}.csv")


def record_study(study: str) -> Iterator[Path]:
    """Run a study, and write each of its tables as soon as it is finished."""
    if book_root() == SHIPPED:
        raise SercompError("A study replaces the book's tables, so run it inside a clone of the sercomp repository.")
    from sercomp.studies.runner import find_study

    declared = find_study(study)
    folder, started = book_root() / "book" / "results", time.monotonic()
    with recording_provenance() as provenance_log:
        for name, table in declared.run():
            provenance = {
                "command": f"sercomp study {study}",
                "method": " ".join(declared.description.split()),
                "seeds": list(range(declared.seeds)),
                "data": provenance_log.fingerprints(),
                "date": f"{datetime.now(UTC):%Y-%m-%d}",
                "seconds": round(time.monotonic() - started),
                "machine": f"{platform.machine()}, {os.cpu_count()} cores",
                "versions": {library: version(library) for library in _LIBRARIES},
            }
            with replacing(folder / f"{name}.csv") as scratch:
                table.to_csv(scratch, index=False, float_format="%.6g")
            with replacing(folder / f"{name}.json") as scratch:
                scratch.write_text(json.dumps(provenance, indent=2) + "\n", encoding="utf-8")
            yield folder / f"{name}.csv"
