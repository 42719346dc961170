"""Leave one corpus out with FSTSL, its two ablations and library subspace methods on layer 6 of Whisper-small,
training and testing on the benchmark clips. Each method chooses among seven candidates by letting each source play the
target, and is run once; the random subset, of FSTSL's size, is drawn five times. The sensitivity table moves one
weight at a time and leaves the others as they were in the comparison.
"""

from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from sercomp.evaluation.results import MEAN
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.load import load_features
from sercomp.methods.fstsl import SPARSITIES, fstsl
from sercomp.methods.registry import make_method
from sercomp.methods.subspaces import AlignedSubspace, DiscriminantSubspace, PrincipalSubspace
from sercomp.studies._fstsl import Transfer, compare_on, comparison_tables, fit_and_test
from sercomp.studies._runs import leaving_one_out, scores

SWEEPS = {"mmd": (0.001, 0.01, 0.1, 1, 10, 100), "sparsity": SPARSITIES, "graph": (0.001, 0.01, 0.1, 1, 10, 100)}


def ablations(memory: str | None = None) -> dict[str, Any]:
    """The baseline, the cheap cure, the slides' two ablations and the whole method."""
    return {
        "full": make_method("full"),
        "corpus-zscore": make_method("corpus-zscore"),
        "fstsl-sparsity-only": fstsl(mmd=0, graph=0),
        "fstsl-no-graph": fstsl(graph=0),
        "fstsl": fstsl(memory=memory),
    }


def sweep(transfer: Transfer, sparsity: float, memory: str | None) -> Iterator[pd.DataFrame]:
    for weight, values in SWEEPS.items():
        for value in values:
            method = fstsl(**{"sparsity": sparsity, "memory": memory, weight: value})
            fitted, table = fit_and_test("fstsl", method, transfer)
            yield table.assign(weight=weight, value=value, n_features=fitted[0].get_support().sum())


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    libraries = {"pca": PrincipalSubspace(), "lda": DiscriminantSubspace(), "subspace-alignment": AlignedSubspace()}
    compared, kept = [], []
    swept: list[pd.DataFrame] = []
    for transfer in leaving_one_out(load_features([*ACTED, "urdu"], benchmark_only=True)):
        with TemporaryDirectory() as memory:
            projection, predictions = compare_on(transfer, libraries | ablations(memory))
            swept += sweep(transfer, projection.sparsity_, memory)
        compared.append(predictions)
        columns = np.flatnonzero(projection.get_support())
        kept.append(
            {
                "target": transfer[1].corpora[0],
                "sparsity": projection.sparsity_,
                "steps": len(projection.objective_) - 1,
                "n_features": len(columns),
                "columns": " ".join(map(str, columns)),
            }
        )
    yield from comparison_tables("fstsl", pd.concat(compared))
    yield "fstsl-features", pd.DataFrame(kept)
    settings = pd.concat(swept).groupby(["weight", "value"], sort=False)
    means = [
        scores(runs).query(f"target == '{MEAN}'").assign(weight=weight, value=value)
        for (weight, value), runs in settings
    ]
    sizes = settings.apply(lambda runs: runs.groupby("target")["n_features"].first().mean())
    yield "fstsl-sensitivity", pd.concat(means).assign(n_features=sizes.to_numpy())
