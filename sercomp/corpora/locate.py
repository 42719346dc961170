"""Turn what a user calls a corpus (a name, ``NAME=FOLDER``, a manifest or a folder) into its table."""

import os
from contextlib import suppress
from pathlib import Path

import pandas as pd

from sercomp.corpora.corpus import Corpus, NoClipsError
from sercomp.corpora.registry import CORPORA
from sercomp.corpora.user.audformat_database import HEADER, read_audformat
from sercomp.corpora.user.folders import read_emotion_folders
from sercomp.corpora.user.manifest import read_manifest
from sercomp.errors import SercompError, unknown_name


def read_corpus(spec: str | Path) -> pd.DataFrame:
    """Return the table of a corpus whose audio is on disk.

    A bare name means the whole corpus, under ``SERCOMP_DATA``. ``NAME=FOLDER`` also takes a part of it,
    which is then called ``NAME-partial`` in every result. A folder is an audformat database or has a folder
    per emotion, unless it bears a known corpus's name and holds its clips.
    """
    spec = str(spec).strip()
    name, has_folder, folder = spec.partition("=")
    if corpus := CORPORA.get(name.lower()):
        if has_folder and not folder:
            raise SercompError(f"Give a folder after {spec}, or the name alone.")
        return _as_found(corpus, folder) if has_folder else _whole(corpus)
    path = Path(os.path.normpath(Path(spec).expanduser().absolute()))
    if spec and path.is_dir():
        if corpus := CORPORA.get(path.name.lower()):
            # A user's own folder may well be called korean.
            with suppress(NoClipsError):
                return _as_found(corpus, path)
        return read_audformat(path) if (path / HEADER).is_file() else read_emotion_folders(path)
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx") or path.is_file():
        return read_manifest(spec)
    if not has_folder and len(Path(spec).parts) > 1:
        raise SercompError(f"There is no file or folder {path}.")
    raise unknown_name("corpus", name, [*CORPORA, "NAME=FOLDER", "MANIFEST.csv", "FOLDER"])


def _whole(corpus: Corpus) -> pd.DataFrame:
    clips, expected = corpus.survey(corpus.home)
    if len(clips) < expected:
        raise SercompError(
            f"{corpus.home} holds {len(clips)} of the {expected} clips of {corpus.title}. "
            f"{corpus.how_to_get()} To use the part that you have, write {corpus.name}={corpus.home}."
        )
    return clips


def _as_found(corpus: Corpus, folder: str | Path) -> pd.DataFrame:
    clips, expected = corpus.survey(folder)
    return clips if len(clips) >= expected else clips.assign(corpus=f"{corpus.name}-partial")


def clips_on_disk(name: str) -> pd.DataFrame:
    """Whatever there is of a known corpus under ``SERCOMP_DATA``: perhaps nothing."""
    try:
        return CORPORA[name].survey(CORPORA[name].home)[0]
    except SercompError:
        return pd.DataFrame()


def is_on_disk(name: str) -> bool:
    """Whether ``SERCOMP_DATA`` holds the complete audio of a known corpus."""
    try:
        _whole(CORPORA[name])
    except SercompError:
        return False
    return True
