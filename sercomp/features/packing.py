"""Rebuild the feature pack from the original audio."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sercomp.audio.decode import decode
from sercomp.audio.signature import SIGNATURES_FILE, signature_of, write_signatures
from sercomp.corpora.locate import read_corpus
from sercomp.corpora.table import FOUR_EMOTIONS, stretches
from sercomp.errors import SercompError, unknown_name
from sercomp.features.encoder import DEFAULT_ENCODER, EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.load import is_benchmark
from sercomp.features.pack import PACK_FOLDER, PACKED_CORPORA, PACKED_ENCODERS, write_pack
from sercomp.features.registry import open_encoder

#: These keep only the usual four emotions, which holds the pack under its size limit.
THINNED = ("tess", "nemo")


def build_pack(
    names: Sequence[str] = PACKED_CORPORA,
    folder: Path = PACK_FOLDER,
    benchmark: Path | None = None,
    encoder: str = DEFAULT_ENCODER,
) -> Iterator[Path]:
    """Extract complete corpora from ``SERCOMP_DATA``, and yield each file as it is written.

    ``benchmark`` is a CSV with the columns ``corpus`` and ``clip``. Without it the present flags are kept.
    """
    if unknown := [name for name in names if name not in PACKED_CORPORA]:
        raise unknown_name("packed corpus", unknown[0], PACKED_CORPORA)
    if encoder not in PACKED_ENCODERS:
        raise unknown_name("packed encoder", encoder, PACKED_ENCODERS)
    tables = {name: read_corpus(name) for name in names}
    listed = pd.read_csv(benchmark, dtype=str) if benchmark else None
    opened = open_encoder(EncoderChoice(encoder, PACKED_ENCODERS[encoder].layers))
    for name, clips in tables.items():
        if name in THINNED:
            clips = clips[clips["emotion"].isin(FOUR_EMOTIONS)]
        if listed is None:
            flagged = set(clips.loc[is_benchmark(clips), "id"])
        else:
            flagged = set(listed.loc[listed["corpus"] == name, "clip"])
        features = extract(clips, opened)
        if lost := flagged - set(features.clips["id"]):
            raise SercompError(f"The benchmark clip {min(lost)} of {name} is unusable, so its pack is unchanged.")
        flags = features.clips["id"].isin(flagged)
        signatures = [signature_of(decode(*stretch)) for stretch in stretches(features.clips)]
        write_signatures(folder / SIGNATURES_FILE, features.clips.assign(signature=signatures))
        yield write_pack(replace(features, clips=features.clips.assign(benchmark=flags)), folder, encoder)
