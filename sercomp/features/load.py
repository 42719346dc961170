"""Get the features of any corpus: from the pack when it has them, otherwise from audio."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sercomp.corpora.locate import read_corpus
from sercomp.corpora.registry import CORPORA
from sercomp.corpora.table import FOUR_EMOTIONS, standard_emotions
from sercomp.errors import SercompError
from sercomp.features.encoder import DEFAULT_ENCODER, EncoderChoice, joined_blocks
from sercomp.features.featureset import FeatureSet, concatenate, require_one_recipe
from sercomp.features.pack import PACKED_CORPORA, PACKED_ENCODERS, is_packed, read_pack
from sercomp.features.provenance import noted
from sercomp.features.registry import open_encoder

log = logging.getLogger(__name__)
CorpusSpec = str | Path | FeatureSet
#: Is given the table of each corpus before any is extracted, and raises to stop that.
Check = Callable[[list[pd.DataFrame]], None]


def load_features(
    corpora: CorpusSpec | Sequence[CorpusSpec] = PACKED_CORPORA,
    encoder: EncoderChoice | str | None = None,
    emotions: Sequence[str] | None = FOUR_EMOTIONS,
    benchmark_only: bool = False,
) -> FeatureSet:
    """Return the clips and features of one or more corpora.

    Args:
        corpora: Known names, ``NAME=FOLDER``, manifests or feature sets. The default is the whole pack.
        encoder: A hub name or folder, or an `EncoderChoice` to set layers and pooling too. None takes that of the
            feature sets among the corpora, or else the default one.
        emotions: The emotions to keep, in any spelling that a manifest may use, or None for all.
        benchmark_only: Keep only the fixed benchmark clips of the packed corpora.
    """
    return concatenate(load_each(as_list(corpora), encoder, emotions, benchmark_only))


def as_list(corpora: CorpusSpec | Sequence[CorpusSpec]) -> list[CorpusSpec]:
    return [corpora] if isinstance(corpora, CorpusSpec) else list(corpora)


def wanted_emotions(words: Sequence[str] | None, specs: Sequence[CorpusSpec] = ()) -> tuple[str, ...]:
    """The vocabulary's words for some emotions. A feature set's own labels, such as ``low``, stay as they are."""
    listed = [] if words is None else [words] if isinstance(words, str) else list(words)
    own = {label for spec in specs if isinstance(spec, FeatureSet) for label in spec.clips["emotion"].unique()}
    return tuple(dict.fromkeys(word if word in own else standard_emotions([str(word)])[0] for word in listed))


def load_each(
    specs: Sequence[CorpusSpec],
    encoder: EncoderChoice | str | None,
    emotions: Sequence[str] | None,
    benchmark_only: bool = False,
    check: Check = lambda tables: None,
) -> list[FeatureSet]:
    """Return a feature set per corpus. All are found before any is extracted, so mistakes show at once."""
    if not specs:
        raise SercompError("Name at least one corpus.")
    given = (spec.encoder for spec in specs if isinstance(spec, FeatureSet) and spec.encoder)
    choice, emotions = EncoderChoice.of(encoder or next(given, DEFAULT_ENCODER)), wanted_emotions(emotions, specs)
    found = [_wanted(_find(spec, choice, emotions), emotions, benchmark_only) for spec in specs]
    if not all(corpus.blocks for corpus in found):
        found = _extracted(found, choice, check)
    return [noted(corpus) for corpus in found]


def degraded_copies(features: FeatureSet) -> list[FeatureSet]:
    """Degraded copies of a sample of each corpus's clips: from the pack, or from audio, or else there are none."""
    copies, choice = [], features.encoder
    for name, clips in features.clips.groupby("corpus", sort=False) if choice else ():
        assert choice
        if "path" in clips and clips["path"].notna().all():
            from sercomp.features.degraded import degraded_sample

            copies.append(degraded_sample(clips, choice).with_blocks(*features.blocks))
        elif name in PACKED_CORPORA and is_packed(choice) and PACKED_ENCODERS[choice.name].has_degraded:
            packed = read_pack(name, encoder=choice.name, degraded=True)
            # The clips' own table, because their labels may have been changed and some left out.
            rows = pd.Index(packed.clips["id"]).get_indexer(clips["id"])
            copies.append(
                replace(packed.take(rows[rows >= 0]), clips=clips[rows >= 0].reset_index(drop=True), notes=())
            )
    return [copy for copy in copies if len(copy)]


def read_clips(spec: str | Path, emotions: Sequence[str] | None, benchmark_only: bool = False) -> pd.DataFrame:
    """The table of the wanted clips of a corpus whose audio is on disk."""
    return _wanted(FeatureSet(read_corpus(spec), {}, {}), wanted_emotions(emotions), benchmark_only).clips


def _find(spec: CorpusSpec, choice: EncoderChoice, emotions: Sequence[str]) -> FeatureSet:
    """A corpus that has yet to be extracted has no blocks."""
    if isinstance(spec, FeatureSet):
        return spec
    if (name := str(spec).strip().lower()) not in PACKED_CORPORA or not all(map(is_packed, choice.parts())):
        return FeatureSet(read_corpus(spec), {}, {})
    packed, *others = parts = [read_pack(name, part.layers or None, encoder=part.name) for part in choice.parts()]
    if others:
        fewest = min(parts, key=len).clips["id"]
        packed, *others = parts = [part.where(id=fewest) for part in parts]
        recipe = packed.recipe | {"encoder": {"joined": [part.recipe["encoder"] for part in parts]}}
        packed = replace(packed, blocks=joined_blocks(part.blocks for part in parts), recipe=recipe)
    packed = packed.made_by(choice)
    is_thinned = set(packed.y) <= set(FOUR_EMOTIONS) and len(packed) < (CORPORA[name].n_clips or 0)
    if not is_thinned or (emotions and set(emotions) <= set(FOUR_EMOTIONS)):
        return packed
    return _with_warning(
        packed,
        f"For this encoder the pack holds only the clips of {name} that are {' or '.join(FOUR_EMOTIONS)}. "
        f"For its other emotions, get its audio and write {name}=FOLDER.",
    )


def _wanted(corpus: FeatureSet, emotions: Sequence[str], benchmark_only: bool) -> FeatureSet:
    keep, names = corpus.clips["emotion"].isin(emotions or corpus.clips["emotion"]), ", ".join(corpus.corpora)
    if not keep.any():
        raise SercompError(f"{names or 'A feature set'} has no clip that is {' or '.join(map(str, emotions))}.")
    return benchmark_of(corpus.take(keep)) if benchmark_only else corpus.take(keep)


def _extracted(found: list[FeatureSet], choice: EncoderChoice, check: Check) -> list[FeatureSet]:
    """Give each corpus its blocks, once everything that could refuse them has had its turn."""
    check([corpus.clips for corpus in found])
    from sercomp.features.extract import extract, recipe_of

    encoder = open_encoder(choice)
    planned: dict[str, Any] = {"blocks": dict.fromkeys(encoder.blocks), "recipe": recipe_of(encoder)}
    require_one_recipe([corpus if corpus.blocks else replace(corpus, **planned) for corpus in found])
    if tuning := getattr(encoder, "tuning", None):
        # Names and speakers already show most of what it was tuned on; recordings show only once they are read.
        check([tuning.mark(replace(corpus, clips=corpus.clips.assign(fingerprint=""))).clips for corpus in found])

    def from_audio(clips: pd.DataFrame) -> FeatureSet:
        features = _compared_with_pack(extract(clips, encoder).made_by(choice))
        return tuning.mark(features) if tuning else features

    return [corpus if corpus.blocks else from_audio(corpus.clips) for corpus in found]


def benchmark_of(corpus: FeatureSet) -> FeatureSet:
    """The clips that `is_benchmark` marks, of which there must be some."""
    if not (keep := is_benchmark(corpus.clips)).any():
        raise SercompError(f"None of the {len(corpus)} clips of {', '.join(corpus.corpora)} is a benchmark clip.")
    return corpus.take(keep)


def is_benchmark(clips: pd.DataFrame) -> pd.Series:
    """Mark the clips that the pack flags as the benchmark. A corpus that has none there counts whole."""
    keep, home = pd.Series(True, clips.index), _home_corpus(clips)
    for name in set(home) & set(PACKED_CORPORA):
        packed = read_pack(name, layers=()).clips
        if packed["benchmark"].any():
            keep &= (home != name) | clips["id"].isin(packed.loc[packed["benchmark"], "id"])
    return keep


def _home_corpus(clips: pd.DataFrame) -> pd.Series:
    """Where each clip comes from. A user's corpus may bear any name, but its speakers' prefix is its reader's."""
    return clips["person"].astype(str).str.replace("/.*", "", regex=True)


def _compared_with_pack(features: FeatureSet) -> FeatureSet:
    """Say so when a copy of a packed corpus holds other samples than the original."""
    if (name := _home_corpus(features.clips).iloc[0]) not in PACKED_CORPORA:
        return features
    both = features.clips.merge(read_pack(name, layers=()).clips, on="id")
    differing = both.loc[both["fingerprint_x"] != both["fingerprint_y"], "id"]
    if differing.empty:
        return features
    return _with_warning(
        features,
        f"{len(differing)} clips in this copy of {name}, such as {differing.iloc[0]}, differ from the "
        "original audio. They may have been cut, resampled or compressed.",
    )


def _with_warning(features: FeatureSet, note: str) -> FeatureSet:
    log.warning(note)
    return replace(features, notes=(*features.notes, note))
