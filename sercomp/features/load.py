"""Get the features of any corpus: from the pack when it has them, otherwise from audio."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sercomp.corpora.locate import read_corpus
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.errors import SercompError
from sercomp.features.encoder import DEFAULT_ENCODER, Encoder, EncoderChoice
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.features.pack import PACKED_CORPORA, is_packed, read_pack
from sercomp.features.provenance import noted
from sercomp.features.registry import open_encoder

log = logging.getLogger(__name__)
CorpusSpec = str | Path | FeatureSet


def load_features(
    corpora: CorpusSpec | Sequence[CorpusSpec] = PACKED_CORPORA,
    encoder: EncoderChoice | str = DEFAULT_ENCODER,
    emotions: Sequence[str] | None = FOUR_EMOTIONS,
    benchmark_only: bool = False,
) -> FeatureSet:
    """Return the clips and features of one or more corpora.

    Args:
        corpora: Known names, ``NAME=FOLDER`` or manifests. The default is the whole pack.
        encoder: A hub name or folder, or an `EncoderChoice` to set layers and pooling too.
        emotions: The emotions to keep, or None for all.
        benchmark_only: Keep only the fixed benchmark clips of the packed corpora.
    """
    return concatenate(load_each(as_list(corpora), encoder, emotions, benchmark_only))


def as_list(corpora: CorpusSpec | Sequence[CorpusSpec]) -> list[CorpusSpec]:
    return [corpora] if isinstance(corpora, CorpusSpec) else list(corpora)


def load_each(
    specs: Sequence[CorpusSpec],
    encoder: EncoderChoice | str,
    emotions: Sequence[str] | None,
    benchmark_only: bool = False,
) -> list[FeatureSet]:
    """Return a feature set per corpus. All are found before any is extracted, so mistakes show at once."""
    choice = EncoderChoice.of(encoder)
    found = [_wanted(_find(spec, choice), emotions, benchmark_only) for spec in specs]
    if all(isinstance(corpus, FeatureSet) for corpus in found):
        return [noted(corpus) for corpus in found]
    opened = open_encoder(choice)
    return [
        noted(corpus if isinstance(corpus, FeatureSet) else _from_audio(corpus, opened).made_by(choice))
        for corpus in found
    ]


def read_clips(spec: str | Path, emotions: Sequence[str] | None, benchmark_only: bool = False) -> pd.DataFrame:
    """The table of the wanted clips of a corpus whose audio is on disk."""
    return _wanted(read_corpus(spec), emotions, benchmark_only)


def _from_audio(clips: pd.DataFrame, encoder: Encoder) -> FeatureSet:
    from sercomp.features.extract import extract

    features = _compared_with_pack(extract(clips, encoder))
    tuning = getattr(encoder, "tuning", None)
    return tuning.mark(features) if tuning else features


def _find(spec: CorpusSpec, choice: EncoderChoice) -> FeatureSet | pd.DataFrame:
    if isinstance(spec, FeatureSet):
        return spec
    if (name := str(spec).strip().lower()) in PACKED_CORPORA and is_packed(choice):
        return read_pack(name, choice.layers or None, encoder=choice.name).made_by(choice)
    return read_corpus(spec)


def _wanted(
    corpus: FeatureSet | pd.DataFrame, emotions: Sequence[str] | None, benchmark_only: bool
) -> FeatureSet | pd.DataFrame:
    clips = corpus.clips if isinstance(corpus, FeatureSet) else corpus
    keep = clips["emotion"].isin(emotions or clips["emotion"])
    if not keep.any():
        names = ", ".join(clips["corpus"].unique())
        raise SercompError(f"{names} has no clip that is {' or '.join(emotions or ())}.")
    if benchmark_only:
        keep &= is_benchmark(clips)
    return corpus.take(keep) if isinstance(corpus, FeatureSet) else clips[keep]


def is_benchmark(clips: pd.DataFrame) -> pd.Series:
    """Mark the clips that the pack flags as the benchmark. A corpus outside the pack counts whole."""
    keep = pd.Series(True, clips.index)
    for name in set(clips["corpus"]) & set(PACKED_CORPORA):
        packed = read_pack(name, layers=()).clips
        keep &= (clips["corpus"] != name) | clips["id"].isin(packed.loc[packed["benchmark"], "id"])
    return keep


def _compared_with_pack(features: FeatureSet) -> FeatureSet:
    """Say so when a copy of a packed corpus holds other samples than the original."""
    name = features.corpora[0].removesuffix("-partial")
    if name not in PACKED_CORPORA:
        return features
    both = features.clips.merge(read_pack(name, layers=()).clips, on="id")
    differing = both.loc[both["fingerprint_x"] != both["fingerprint_y"], "id"]
    if differing.empty:
        return features
    note = (
        f"{len(differing)} clips in this copy of {name}, such as {differing.iloc[0]}, differ from the "
        "original audio. They may have been cut, resampled or compressed."
    )
    log.warning(note)
    return replace(features, notes=(*features.notes, note))
