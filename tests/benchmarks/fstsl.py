"""FSTSL on 10,000 clips by 768 features, which must take under 15 s and no dense clips-by-clips matrix."""

import tracemalloc

import numpy as np

from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.features.load import load_features
from sercomp.methods.contract import fit_with
from sercomp.methods.fstsl import fstsl
from tests.benchmarks._timing import timed


def run():
    pack = load_features(ACTED, QUICK_ENCODER)
    clips = pack.take(np.sort(np.random.default_rng(0).choice(len(pack), 10_000, replace=False)))
    is_target = clips.column("corpus") == "nemo"
    sources, target = clips.take(~is_target), clips.take(is_target)

    def fit(**settings):
        offered = {"X_target": target.X, "corpus": sources.column("corpus"), "speaker": sources.column("person")}
        return fit_with(fstsl(**settings), sources.X, sources.y, **offered)[0]

    print(f"{len(sources)} source and {len(target)} target clips by {clips.X.shape[1]} features")
    seconds, tuned = timed(fit)
    print(f"tuning the sparsity (7 candidates, 4 pseudo-targets), fitting, and the SVM: {seconds:.1f} s (limit 15 s)")
    seconds, fixed = timed(lambda: fit(sparsity=tuned.sparsity_))
    print(f"at a given sparsity: {seconds:.1f} s, {len(fixed.objective_) - 1} steps, {fixed.get_support().sum()} kept")
    tracemalloc.start()
    fit(sparsity=tuned.sparsity_)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"peak of arrays: {peak / 1e6:.0f} MB; one clips-by-clips matrix would be {8 * len(clips) ** 2 / 1e6:.0f} MB")
