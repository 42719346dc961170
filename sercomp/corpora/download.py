"""Download an open corpus into ``SERCOMP_DATA``: whole and checked, or not at all."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from sercomp.corpora.corpus import Corpus
from sercomp.corpora.locate import is_on_disk
from sercomp.corpora.origins import Origin
from sercomp.corpora.registry import CORPORA
from sercomp.errors import SercompError, unknown_name


def download(names: str | Sequence[str]) -> list[Path]:
    """Show each corpus's licence, fetch it unless it is there already, and return the folders."""
    wanted = []
    for name in [names] if isinstance(names, str) else names:
        if (corpus := CORPORA.get(name.strip().lower())) is None:
            raise unknown_name("corpus", name, [known.name for known in CORPORA.values() if known.origin])
        if corpus.origin is None:
            raise SercompError(f"{corpus.title} is not open to download by sercomp. {corpus.how_to_get()}")
        wanted.append((corpus, corpus.origin))
    for corpus, origin in wanted:
        print(f"{corpus.title}, by {corpus.credit}. Licence: {corpus.licence}.")
        print(f"The terms are at {corpus.source}\n{corpus.request}".strip(), flush=True)
        corpus.home.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(corpus.home.with_name(f".{corpus.name}.lock"), blocking=False):
                if not is_on_disk(corpus.name):
                    _fetch(corpus, origin)
        except Timeout as error:
            raise SercompError(f"Another sercomp is downloading {corpus.name}. Wait for it to finish.") from error
        print(f"All {corpus.n_clips} clips are in {corpus.home}", flush=True)
    return [corpus.home for corpus, _ in wanted]


def _fetch(corpus: Corpus, origin: Origin) -> None:
    if corpus.home.is_symlink() or (corpus.home.exists() and any(corpus.home.iterdir())):
        raise SercompError(f"{corpus.home} is taken, but not by all of {corpus.title}. Move it away, then run again.")
    staging = corpus.home.with_name(f".{corpus.name}.download")
    unpacked = staging / "unpacked"
    shutil.rmtree(unpacked, ignore_errors=True)
    unpacked.mkdir(parents=True)
    (staging / "parts").mkdir(exist_ok=True)
    try:
        origin.fetch(staging / "parts", unpacked)
        if (found := sum(1 for _ in corpus.rows(unpacked))) != corpus.n_clips:
            raise SercompError(f"{found} clips arrived, not {corpus.n_clips}")
        if corpus.home.exists():
            corpus.home.rmdir()
        unpacked.rename(corpus.home)
    except SercompError as error:
        raise SercompError(
            f"Cannot download {corpus.title}: {error}. Run again to resume, or get it from {corpus.source} "
            f"and unpack it into {corpus.home}."
        ) from error
    finally:
        shutil.rmtree(unpacked, ignore_errors=True)
    shutil.rmtree(staging)
