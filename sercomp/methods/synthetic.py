"""Made-up corpora in which the right features are known, to check what a selection finds."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SyntheticCorpora:
    """Clips of several corpora. ``kind`` says of each feature: ``invariant``, ``specific`` or ``noise``."""

    X: np.ndarray
    y: np.ndarray
    corpus: np.ndarray
    speaker: np.ndarray
    kind: np.ndarray


def make_corpora(
    n_corpora: int = 4,
    n_speakers: int = 8,
    clips_per_speaker: int = 60,
    n_invariant: int = 12,
    n_specific: int = 24,
    n_noise: int = 60,
    seed: int = 0,
) -> SyntheticCorpora:
    """Draw four classes in unit noise.

    An invariant feature has the same class means in every corpus. A specific one has stronger class means
    that are drawn anew for each corpus, so it helps at home and misleads elsewhere.
    """
    rng = np.random.default_rng(seed)
    kind = np.repeat(["invariant", "specific", "noise"], [n_invariant, n_specific, n_noise])
    speaker = np.repeat(np.arange(n_corpora * n_speakers), clips_per_speaker)
    corpus, y = speaker // n_speakers, np.arange(len(speaker)) % 4
    means = np.zeros((n_corpora, 4, len(kind)))
    means[:, :, kind == "invariant"] = rng.normal(0, 0.6, (4, n_invariant))
    means[:, :, kind == "specific"] = rng.normal(0, 1.0, (n_corpora, 4, n_specific))
    return SyntheticCorpora(means[corpus, y] + rng.normal(size=(len(y), len(kind))), y, corpus, speaker, kind)
