"""Turn what a user calls a corpus (a name, ``NAME=FOLDER`` or a manifest) into its table."""

from pathlib import Path

import pandas as pd

from sercomp.corpora.manifest import read_manifest
from sercomp.corpora.registry import CORPORA
from sercomp.errors import SercompError, unknown_name
from sercomp.folders import data_folder


def read_corpus(spec: str | Path) -> pd.DataFrame:
    """Return the table of a corpus whose audio is on disk.

    A bare name means the whole corpus, under ``SERCOMP_DATA``. ``NAME=FOLDER`` also takes a part of it,
    which is then called ``NAME-partial`` in every result.
    """
    spec = str(spec).strip()
    name, has_folder, folder = spec.partition("=")
    corpus = CORPORA.get(name.lower())
    if corpus is None:
        if spec.lower().endswith(".csv") or Path(spec).is_file():
            return read_manifest(spec)
        raise unknown_name("corpus", name, [*CORPORA, "NAME=FOLDER", "MANIFEST.csv"])
    folder = folder if has_folder else str(data_folder() / corpus.name)
    clips = corpus.read(folder)
    if corpus.n_clips is None or len(clips) >= corpus.n_clips:
        return clips
    if not has_folder:
        raise SercompError(
            f"{folder} holds {len(clips)} of the {corpus.n_clips} clips of {corpus.title}. "
            f"{corpus.how_to_get()} To use the part that you have, write {corpus.name}={folder}."
        )
    return clips.assign(corpus=f"{corpus.name}-partial")


def clips_on_disk(name: str) -> pd.DataFrame:
    """Whatever there is of a known corpus under ``SERCOMP_DATA``: perhaps nothing."""
    try:
        return CORPORA[name].read(data_folder() / name)
    except SercompError:
        return pd.DataFrame()


def is_on_disk(name: str) -> bool:
    """Whether ``SERCOMP_DATA`` holds the complete audio of a known corpus."""
    return len(clips_on_disk(name)) >= (CORPORA[name].n_clips or 1)
