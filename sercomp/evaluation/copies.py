"""Find the clips that hold the same recording: by its samples, by its sound, or by its place in a file.

Each function takes tables of clips, and names clips by their positions.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from tqdm import tqdm

from sercomp.audio.decode import decode
from sercomp.audio.signature import NO_SIGNATURE, SIGNATURES_FILE, SignatureIndex, read_signatures, signature_of
from sercomp.corpora.table import stretches
from sercomp.errors import AudioError
from sercomp.features.cache import FeatureCache
from sercomp.features.pack import PACK_FOLDER
from sercomp.folders import cache_folder
from sercomp.threads import in_threads

log = logging.getLogger(__name__)
#: For two clips that hold one recording, the share of the longer that they have in common.
Pairs = dict[tuple[int, int], float]
_PAIRS_NAMED = 5


def copies_between(clips: pd.DataFrame, others: pd.DataFrame) -> Pairs:
    """Pair each clip with the ``others`` of which it is a copy, whole or in part."""
    # No packed corpus holds a copy from another, so the usual experiment need not listen.
    is_settled = _is_packed(clips) & _is_packed(others).all()
    return _sounding_alike(clips, others, ~is_settled) | _identical(clips, others)


def copies_within(clips: pd.DataFrame, among_packed: bool = False) -> Pairs:
    """Pair each clip with the earlier ones of which it is a copy.

    The packed corpora are benchmarks, and stay as published: two of their clips are paired only when their samples
    are the same, unless ``among_packed``.
    """
    pairs = _sounding_alike(clips, clips, ~_is_packed(clips) | among_packed) | _identical(clips, clips)
    return dict(sorted(((max(pair), min(pair)), share) for pair, share in pairs.items() if pair[0] != pair[1]))


def copy_groups(n_clips: int, pairs: Pairs) -> np.ndarray:
    """A number for each clip, which is equal for those that a chain of pairs links."""
    links = coo_array((np.ones(len(pairs)), np.array(list(pairs), "i4").reshape(-1, 2).T), (n_clips, n_clips))
    return connected_components(links, directed=False)[1]


def overlapping(clips: pd.DataFrame, others: pd.DataFrame) -> Iterator[tuple[int, int, float]]:
    """Yield each clip and other that use the same moments of one file, and how many seconds that is."""
    ours, theirs = (
        side.reindex(columns=["start", "end", "channel"]).astype(float).fillna({"start": 0, "end": np.inf}).to_numpy()
        for side in (clips, others)
    )
    in_file = pd.Series(range(len(others))).groupby(_files(others)).indices
    for row, file in enumerate(_files(clips)):
        if file in in_file:
            (start, end, channel), (starts, ends, channels) = ours[row], theirs[in_file[file]].T
            seconds = np.minimum(end, ends) - np.maximum(start, starts)
            # A clip that names no channel uses them all.
            is_shared = (seconds > 0) & ~(np.abs(channels - channel) > 0)
            for other, shared in zip(in_file[file][is_shared], seconds[is_shared], strict=True):
                yield row, other, shared


def named(pairs: Pairs, clips: pd.DataFrame, others: pd.DataFrame) -> str:
    """The first few pairs, for a message."""
    lines = [
        f"{clips['id'].iloc[row]} and {others['id'].iloc[other]} of {others['corpus'].iloc[other]}"
        for row, other in sorted(pairs)[:_PAIRS_NAMED]
    ]
    return "; ".join(lines) + f"; and {len(pairs) - len(lines):,} more pairs" * (len(pairs) > len(lines))


@cache
def packed_recordings() -> pd.DataFrame:
    """The ``corpus``, ``id``, ``fingerprint`` and ``signature`` of the pack's clips, indexed by fingerprint."""
    return read_signatures(PACK_FOLDER / SIGNATURES_FILE).drop_duplicates("fingerprint").set_index("fingerprint")


def signatures_of(clips: pd.DataFrame) -> list[np.ndarray]:
    """Each clip's signature: from the table, the pack, the cache or its file. Without any of them it is empty."""
    table = clips.reset_index(drop=True).reindex(columns=["fingerprint", "signature", "path"]).astype(object)
    signatures = table["signature"].fillna(table["fingerprint"].map(packed_recordings()["signature"]))
    rows = np.flatnonzero(signatures.isna() & table["fingerprint"].notna() & table["path"].notna())
    found = dict(zip(rows, _from_files(clips.iloc[rows]), strict=True)) if len(rows) else {}
    found |= signatures.dropna().to_dict()
    return [found.get(row, NO_SIGNATURE) for row in range(len(clips))]


def _from_files(clips: pd.DataFrame) -> list[np.ndarray]:
    unread = []
    with closing(FeatureCache(cache_folder(), {"signature": 1})) as stored:

        def one(clip: tuple) -> np.ndarray:
            fingerprint, stretch = clip
            # The cache holds float32, which is exact for 16 bits at a time.
            if (halves := stored.get(fingerprint).get("signature")) is not None:
                return halves.astype("<u2").view("<u4")
            try:
                signature = signature_of(recording := decode(*stretch))
            except AudioError as error:
                unread.append(f"{stretch[0]}: {error}")
                return NO_SIGNATURE
            stored.put(recording.fingerprint(), {"signature": signature.view("<u2")})
            return signature

        work = in_threads(one, zip(clips["fingerprint"], stretches(clips), strict=True), joblib.cpu_count())
        signatures = list(tqdm(work, "find copies", len(clips), unit="clip", leave=False, disable=None, delay=1))
    if unread:
        log.warning(f"Re-saved copies of {len(unread)} clips cannot be looked for. {min(unread)}.")
    return signatures


def _is_packed(clips: pd.DataFrame) -> np.ndarray:
    """Mark the pack's clips. The same audio in a user's manifest is the user's to split, and is not marked."""
    return packed_recordings()["corpus"].reindex(clips["fingerprint"]).to_numpy() == clips["corpus"].to_numpy()


def _identical(clips: pd.DataFrame, others: pd.DataFrame) -> Pairs:
    first = {value: row for row, value in reversed(list(enumerate(others["fingerprint"].tolist()))) if pd.notna(value)}
    return {(row, first[value]): 1.0 for row, value in enumerate(clips["fingerprint"].tolist()) if value in first}


def _sounding_alike(clips: pd.DataFrame, others: pd.DataFrame, asked: np.ndarray) -> Pairs:
    if not asked.any() or not any(map(len, signatures := signatures_of(clips))):
        return {}
    index = SignatureIndex(signatures if others is clips else signatures_of(others))
    rows = np.flatnonzero(asked).tolist()
    # Sorted, so that of two offsets the better one counts.
    return {(row, other): share for row in rows for other, share in sorted(index.matches(signatures[row]))}


def _files(clips: pd.DataFrame) -> np.ndarray:
    """A key for each clip's file that is the same under any spelling of its path, and through any link."""

    @cache
    def key(path: str) -> str:
        with suppress(OSError):
            # Some file systems give every file the number 0.
            if (status := Path(path).stat()).st_ino:
                return f"{status.st_dev}:{status.st_ino}"
        return os.path.realpath(path)

    return clips.reindex(columns=["path"])["path"].map(key, na_action="ignore").to_numpy(object)
