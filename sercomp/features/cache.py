"""Per-clip features on disk. SQLite's transactions make it safe against kills and concurrent runs."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sercomp.errors import SercompError


def cache_key(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:20]


class FeatureCache:
    """The blocks of features made by one recipe, looked up by a recording's fingerprint."""

    def __init__(self, folder: Path, recipe: dict[str, Any]) -> None:
        self.path = folder / "features" / f"{cache_key(recipe)}.sqlite"
        with using_cache(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=120, check_same_thread=False)
        self._turn = threading.Lock()
        self._waiting: list[list[tuple[str, str, bytes]]] = []
        self._run(
            "CREATE TABLE IF NOT EXISTS blocks "
            "(fingerprint TEXT, block TEXT, vector BLOB, PRIMARY KEY (fingerprint, block))"
        )

    def get(self, fingerprint: str) -> dict[str, np.ndarray]:
        """All the blocks that are stored for a recording."""
        rows = self._run("SELECT block, vector FROM blocks WHERE fingerprint = ?", fingerprint)
        return {block: np.frombuffer(vector, dtype="<f4") for block, vector in rows}

    def put(self, fingerprint: str, blocks: dict[str, np.ndarray]) -> None:
        self.put_all({fingerprint: blocks})

    def put_all(self, recordings: dict[str, dict[str, np.ndarray]]) -> None:
        """Return once the blocks are on disk. Threads that wait their turn together share one transaction."""
        rows = [
            (fingerprint, block, vector.astype("<f4").tobytes())
            for fingerprint, blocks in recordings.items()
            for block, vector in blocks.items()
        ]
        self._waiting.append(rows)
        with using_cache(self.path), self._turn:
            batch = self._waiting[:]
            with self._database:
                for rows in batch:
                    self._database.executemany("INSERT OR IGNORE INTO blocks VALUES (?, ?, ?)", rows)
            del self._waiting[: len(batch)]

    def close(self) -> None:
        with self._turn:
            self._database.close()

    def _run(self, statement: str, *parameters: object) -> list[Any]:
        with using_cache(self.path), self._turn, self._database:
            return self._database.execute(statement, parameters).fetchall()


@contextmanager
def using_cache(path: Path) -> Iterator[None]:
    """Turn a failure to read or write the cache into one line with the remedy."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise SercompError(
            f"Cannot use the cache {path}: {getattr(error, 'strerror', None) or error}. Free some space or set "
            "SERCOMP_CACHE to another folder, then run again. What is in the cache is intact."
        ) from error
    except sqlite3.DatabaseError as error:
        raise SercompError(f"The cache {path} is damaged ({error}). Delete that file and run again.") from error
