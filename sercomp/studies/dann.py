"""DANN and its relatives on the fixed Whisper-small features of the benchmark clips, leaving one corpus out, five
seeds, each at its default settings, beside the same network with no auxiliary loss, CORAL and per-corpus z-scoring.
A second table sweeps DANN's strength from the English corpora to nEMO, with a probe that names the corpus; it is
there to be looked at, and set no default.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sercomp.evaluation.metrics import uar
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.scenarios import ACTED, ENGLISH
from sercomp.evaluation.statistics import FEWEST_SEEDS, uar_with_interval
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.methods.contract import fit_with
from sercomp.methods.invariant import learn_then_classify, plain_network
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.splits import hold_out_speakers

METHODS = ("full", "dann-sources", "multitask-gender", "multitask-speaker", "dann", "mmd", "lmmd", "coral")
STRENGTHS = (0.0, 0.1, 0.3, 1.0, 3.0)


def shifted_toy(n_clips: int = 300) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Source clips and labels, then the target's. Both features tell the class, but the target's second is shifted."""
    rng, y = np.random.default_rng(0), np.arange(n_clips) % 2
    source, target = (2 * y[:, None] - 1) * np.array([1.2, 0.8]) + rng.normal(0, 0.7, (2, n_clips, 2))
    return source, y, target + np.array([0, 4]), y


def corpus_probe(X: np.ndarray, clips: FeatureSet) -> float:
    """UAR of the book's SVM at naming the corpus of speakers whom it has not met."""
    corpus = clips.column("corpus")
    held = hold_out_speakers(clips.y, clips.column("person"), corpus, 0.5, np.random.default_rng(0))
    return uar(corpus[held], LeastSquaresSVM(0.01).fit(X[~held], corpus[~held]).predict(X[held]))


def strength_sweep(
    features: FeatureSet, target: str, strengths: Sequence[float] = STRENGTHS, seeds: int = FEWEST_SEEDS
) -> pd.DataFrame:
    """For each strength of DANN, the target's UAR with its interval, and how well a probe still names the corpus."""
    sources, tested = features.take(features.column("corpus") != target), features.where(corpus=target)
    rows = []
    for strength in strengths:
        predictions, probes = [], []
        for seed in range(seeds):
            model = learn_then_classify("dann", strength=strength, random_state=seed)
            fit_with(model, sources.X, sources.y, corpus=sources.column("corpus"), X_target=tested.X)
            predictions.append(tested.clips.assign(seed=seed, predicted=model.predict(tested.X)))
            probes.append(corpus_probe(model[0].transform(features.X), features))
        rows.append({"strength": strength, **uar_with_interval(pd.concat(predictions)), "probe": np.mean(probes)})
    return pd.DataFrame(rows).assign(target=target, access="unlabelled", corpora=len(features.corpora))


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    features = load_features([*ACTED, "urdu"], benchmark_only=True)
    methods = {"network": plain_network()} | {name: name for name in (*METHODS, "corpus-zscore")}
    evaluation = evaluate(scenario="leave-one-out", methods=methods, features=features, measure_gap=False)
    yield "dann", evaluation.summary().drop(columns=["intra_uar", "gap", "n_features"])
    yield "dann-paired", pd.concat([evaluation.compare(name) for name in ("full", "network", "corpus-zscore")])
    yield "dann-strength", strength_sweep(features.where(corpus=[*ENGLISH, "nemo"]), "nemo")
