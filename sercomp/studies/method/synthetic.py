"""Selection against all features on synthetic corpora, whose features are turned by degrees."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy.linalg

from sercomp.evaluation.metrics import uar
from sercomp.methods.contract import fit_with, seeded
from sercomp.methods.registry import make_method
from sercomp.methods.synthetic import make_corpora


def synthetic_contest(turns: Sequence[float], seeds: int, method: str = "generalization-ga-strict") -> pd.DataFrame:
    """The mean, lowest and highest UAR over seeds on three unseen corpora. A turn of 1 blends all the features."""
    rows = []
    for seed in range(seeds):
        toy = make_corpora(n_corpora=8, n_speakers=4, seed=seed)
        source, n_features = toy.corpus < 5, toy.X.shape[1]
        # The exponential of an antisymmetric matrix is a rotation. At this scale its diagonal has died away.
        spin = np.random.default_rng(seed).normal(0, (2 / n_features) ** 0.5, (n_features, n_features))
        for turn in turns:
            X = toy.X @ scipy.linalg.expm(turn * (spin - spin.T))
            for name in ("full", method):
                side = {"corpus": toy.corpus[source], "speaker": toy.speaker[source]}
                model = fit_with(seeded(make_method(name), seed), X[source], toy.y[source], **side)
                rows.append({"turn": turn, "method": name, "uar": uar(toy.y[~source], model.predict(X[~source]))})
    grouped = pd.DataFrame(rows).groupby(["method", "turn"], as_index=False)["uar"]
    return grouped.agg(uar="mean", low="min", high="max")
