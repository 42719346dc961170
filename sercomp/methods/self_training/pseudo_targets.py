"""Pseudo-targets, the parts of the sources that stand in for a new corpus, and batches simulated from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, product

import numpy as np
import pandas as pd

from sercomp.methods.linear.gram import CorpusMoments, Moments
from sercomp.methods.linear.head import Head
from sercomp.methods.self_training.label_shift import FEWEST_CLIPS
from sercomp.methods.self_training.solver import SourceSummary
from sercomp.methods.splits import PerClip, as_groups, source_splits

#: A new corpus may be worse than any source, so each is also perturbed in three ways. Muted, its classes lie half
#: as far apart. Blurred, only one class and its nearest neighbour do. Neither has a shift to repair, so adapting has
#: most to lose. Tilted, every clip moves towards one class.
PERTURBATIONS = ("itself", "muted", "blurred", "tilted")
FAIR, ALONE = "fair", "one alone"
#: The share of one class, drawn at random. The others split the rest.
CLASS_PRIORS = {FAIR: None, "one absent": 0.0, "one half": 0.5, "one 80%": 0.8, ALONE: 1.0}
SIZES = (FEWEST_CLIPS, 2 * FEWEST_CLIPS, 4 * FEWEST_CLIPS)
_SPEAKER_DRAWS = 3
_REPEATS = 12
_SMALLEST_BATCH = 12


@dataclass(frozen=True, eq=False)
class PseudoTarget:
    """Labelled clips, with the summary and the mean features of sources that leave them out."""

    X: np.ndarray
    codes: np.ndarray
    others: SourceSummary
    others_mean: np.ndarray

    @cached_property
    def pools(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.codes == code) for code in range(self.codes.max() + 1)]

    @cached_property
    def _centres(self) -> np.ndarray:
        return np.array([self.X[rows].mean(axis=0) for rows in self.pools])

    def features(self, rows: np.ndarray, perturbation: str, special: int) -> np.ndarray:
        """The clips' perturbed features. ``special`` is the class that is blurred, or tilted towards."""
        mean = self._centres.mean(axis=0)
        offsets, moves = self._centres - mean, np.zeros_like(self._centres)
        if perturbation == "muted":
            moves += self.others_mean - mean - offsets / 2
        elif perturbation == "blurred":
            scores = self.others.judge.scores(self._centres)
            pair = np.linalg.norm(scores - scores[special], axis=1).argsort()[:2]
            moves += self.others_mean - mean
            moves[pair] -= (offsets[pair] - offsets[pair].mean(axis=0)) / 2
        elif perturbation == "tilted":
            moves += offsets[special]
        return self.X[rows] + moves[self.codes[rows]]


class Sources:
    """Labelled source clips. ``judge_penalty`` is the penalty that suits them without adaptation."""

    def __init__(self, X: np.ndarray, y: np.ndarray, corpus: PerClip, speaker: PerClip, judge_penalty: float) -> None:
        self.X, self.codes, self.corpus = X, as_groups(y, len(y)), as_groups(corpus, len(y))
        self.speaker, self.judge_penalty = speaker, judge_penalty
        self.moments = CorpusMoments(X, self.codes, corpus)

    def pseudo_targets(self, rng: np.random.Generator) -> list[PseudoTarget]:
        """Each corpus as the target of the others or, if it is alone, half of its speakers. Both need every class."""
        targets = []
        for train, held in source_splits(self.codes, self.speaker, self.corpus, rng, _SPEAKER_DRAWS, share=0.5):
            if set(self.codes[train]) == set(self.codes[held]) == set(self.codes):
                others = self.moments(train)
                pooled = Moments.mixture(others)
                summary = SourceSummary.of(others, Head(*pooled.solve(self.judge_penalty)))
                targets.append(PseudoTarget(self.X[held], self.codes[held], summary, pooled.mean))
        return targets


def simulated_batches(targets: Sequence[PseudoTarget], priors: Sequence[str], rng: np.random.Generator) -> pd.DataFrame:
    """A row per batch: each class prior under each perturbation and size, several times, from the targets in turn."""
    batches, kinds = [], product(priors, PERTURBATIONS, SIZES, range(_REPEATS))
    for source, (prior, perturbation, size, _) in zip(cycle(range(len(targets))), kinds):
        n_classes = len(targets[source].pools)
        special, share = int(rng.integers(n_classes)), CLASS_PRIORS[prior]
        share = 1 / n_classes if share is None else share
        shares = np.where(np.arange(n_classes) == special, share, (1 - share) / (n_classes - 1))
        if (rows := _draw(targets[source].pools, shares, size, rng)) is not None:
            batches.append((source, len(rows), prior, perturbation, special, rows))
    table = pd.DataFrame(batches, columns=["source", "n_clips", "prior", "perturbation", "special", "rows"])
    return table.sort_values(["source", "n_clips"], ignore_index=True)


def stacked(targets: Sequence[PseudoTarget], batches: pd.DataFrame) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """In the table's order: the source, features and labels of the batches of each source and size."""
    for _, alike in batches.groupby(["source", "n_clips"]):
        source = alike["source"].iloc[0]
        X = np.array(list(map(targets[source].features, alike["rows"], alike["perturbation"], alike["special"])))
        yield source, X, targets[source].codes[np.stack(alike["rows"].tolist())]


def _draw(pools: list[np.ndarray], shares: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray | None:
    """The rows of a batch, which is halved until there are clips enough."""
    while size >= _SMALLEST_BATCH:
        wanted = list(zip(pools, rng.multinomial(size, shares), strict=True))
        if all(count <= len(rows) for rows, count in wanted):
            return np.concatenate([rng.choice(rows, count, replace=False) for rows, count in wanted])
        size //= 2
    return None
