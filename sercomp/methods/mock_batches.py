"""Batches that a left-out source lends to a rehearsal: even and uneven, small and large, easy and hard."""

from collections.abc import Iterator, Sequence
from itertools import cycle, product

import numpy as np
import pandas as pd

from sercomp.methods.class_mix import FEWEST_CLIPS
from sercomp.methods.mock_targets import GUISES, MockTarget

FAIR, ALONE = "fair", "one alone"
#: The share of one class, drawn at random. The others split the rest.
MIXES = {FAIR: None, "one absent": 0.0, "one half": 0.5, "one 80%": 0.8, ALONE: 1.0}
SIZES = (FEWEST_CLIPS, 2 * FEWEST_CLIPS, 4 * FEWEST_CLIPS)
_REPEATS = 12
_SMALLEST = 12


def mock_batches(targets: Sequence[MockTarget], mixes: Sequence[str], rng: np.random.Generator) -> pd.DataFrame:
    """A row per batch: each mix in each guise and size, several times, from the targets in turn."""
    batches, kinds = [], product(mixes, GUISES, SIZES, range(_REPEATS))
    for source, (mix, guise, size, _) in zip(cycle(range(len(targets))), kinds):
        n_classes = len(targets[source].pools)
        special, share = int(rng.integers(n_classes)), MIXES[mix]
        share = 1 / n_classes if share is None else share
        shares = np.where(np.arange(n_classes) == special, share, (1 - share) / (n_classes - 1))
        if (rows := _draw(targets[source].pools, shares, size, rng)) is not None:
            batches.append((source, len(rows), mix, guise, special, rows))
    table = pd.DataFrame(batches, columns=["source", "n_clips", "mix", "guise", "special", "rows"])
    return table.sort_values(["source", "n_clips"], ignore_index=True)


def stacked(targets: Sequence[MockTarget], batches: pd.DataFrame) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """In the table's order: the source, features and labels of the batches of each source and size."""
    for _, alike in batches.groupby(["source", "n_clips"]):
        source = alike["source"].iloc[0]
        X = np.array(list(map(targets[source].features, alike["rows"], alike["guise"], alike["special"])))
        yield source, X, targets[source].codes[np.stack(alike["rows"].tolist())]


def _draw(pools: list[np.ndarray], shares: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray | None:
    """The rows of a batch, which is halved until there are clips enough."""
    while size >= _SMALLEST:
        wanted = list(zip(pools, rng.multinomial(size, shares), strict=True))
        if all(count <= len(rows) for rows, count in wanted):
            return np.concatenate([rng.choice(rows, count, replace=False) for rows, count in wanted])
        size //= 2
    return None
