"""Note which recordings a computation read, so that a recorded table can name its data."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from sercomp.features.featureset import FeatureSet


class Provenance:
    """The recordings and labels that were read, by corpus."""

    def __init__(self) -> None:
        self.recordings: dict[str, set[str]] = defaultdict(set)

    def fingerprints(self) -> dict[str, str]:
        """For each corpus, the number of clips and a digest of their samples and labels."""
        return {
            corpus: f"{len(clips)} clips, sha256 {hashlib.sha256(' '.join(sorted(clips)).encode()).hexdigest()[:16]}"
            for corpus, clips in sorted(self.recordings.items())
        }


_open: list[Provenance] = []


@contextmanager
def recording_provenance() -> Iterator[Provenance]:
    _open.append(provenance_log := Provenance())
    try:
        yield provenance_log
    finally:
        _open.remove(provenance_log)


def noted(features: FeatureSet) -> FeatureSet:
    """Enter the clips in every open provenance record, and return them."""
    for provenance_log in _open:
        for corpus, clips in features.clips.groupby("corpus"):
            provenance_log.recordings[corpus].update(clips["fingerprint"] + ":" + clips["emotion"])
    return features
