"""Rebuild the feature pack from the original audio."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from sercomp.audio.decode import decode
from sercomp.audio.signature import SIGNATURES_FILE, signature_of, write_signatures
from sercomp.corpora.locate import read_corpus
from sercomp.corpora.table import FOUR_EMOTIONS, stretches
from sercomp.errors import SercompError, unknown_name
from sercomp.features.degraded import degraded_sample
from sercomp.features.encoder import DEFAULT_ENCODER, EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.pack import PACK_FOLDER, PACKED_CORPORA, PACKED_ENCODERS, pack_file, packed_bytes, read_pack
from sercomp.features.registry import open_encoder
from sercomp.folders import replacing
from sercomp.outputs import require_replaceable, write_outputs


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
    packed = PACKED_ENCODERS[encoder]
    files = {
        name: [pack_file(name, folder, encoder, flag) for flag in sorted({False, packed.has_degraded})]
        for name in names
    }
    # The package's own files are there to be replaced. Elsewhere a file of that name may be anyone's.
    is_own = folder.resolve() == PACK_FOLDER.resolve()
    if not is_own:
        require_replaceable(*chain(*files.values()))
    tables = {name: read_corpus(name) for name in names}
    listed = pd.read_csv(benchmark, dtype=str) if benchmark else None
    opened = open_encoder(choice := EncoderChoice(encoder, packed.layers))
    for name, clips in tables.items():
        if name in packed.thinned:
            clips = clips[clips["emotion"].isin(FOUR_EMOTIONS)]
        if listed is None:
            flagged = set(read_pack(name, layers=()).clips.query("benchmark")["id"])
        else:
            flagged = set(listed.loc[listed["corpus"] == name, "clip"])
        features = extract(clips, opened)
        if lost := flagged - set(features.clips["id"]):
            raise SercompError(f"The benchmark clip {min(lost)} of {name} is unusable, so its pack is unchanged.")
        flags = features.clips["id"].isin(flagged)
        signatures = [signature_of(decode(*stretch)) for stretch in stretches(features.clips)]
        write_signatures(folder / SIGNATURES_FILE, features.clips.assign(signature=signatures))
        parts = [replace(features, clips=features.clips.assign(benchmark=flags))]
        if packed.has_degraded:
            parts.append(degraded_sample(parts[0].where(emotion=FOUR_EMOTIONS).clips, choice))
        for path, part in zip(files[name], parts, strict=True):
            if is_own:
                with replacing(path) as scratch:
                    scratch.write_bytes(packed_bytes(part, encoder))
            else:
                write_outputs({path: packed_bytes(part, encoder)})
            yield path
