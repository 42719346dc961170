"""Note which recordings a computation read, so that a recorded table can name its data."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from sercomp.features.featureset import FeatureSet


class Ledger:
    """The recordings and labels that were read, by corpus."""

    def __init__(self) -> None:
        self.recordings: dict[str, set[str]] = defaultdict(set)

    def fingerprints(self) -> dict[str, str]:
        """For each corpus, the number of clips and a digest of their samples and labels."""
        return {
            corpus: f"{len(clips)} clips, sha256 {hashlib.sha256(' '.join(sorted(clips)).encode()).hexdigest()[:16]}"
            for corpus, clips in sorted(self.recordings.items())
        }


_open: list[Ledger] = []


@contextmanager
def keeping_ledger() -> Iterator[Ledger]:
    _open.append(ledger := Ledger())
    try:
        yield ledger
    finally:
        _open.remove(ledger)


def noted(features: FeatureSet) -> FeatureSet:
    """Enter the clips in every open ledger, and return them."""
    for ledger in _open:
        for corpus, clips in features.clips.groupby("corpus"):
            ledger.recordings[corpus].update(clips["fingerprint"] + ":" + clips["emotion"])
    return features
