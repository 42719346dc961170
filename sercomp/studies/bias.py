"""Train the tuned least-squares SVM on each corpus and test it on each, with layer 6 of Whisper-small and four
emotions. Scores inside a corpus use four folds, split by speaker or, to measure leakage, by clip; those are averaged
over five seeds.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sercomp.evaluation.scenarios import ACTED
from sercomp.evaluation.statistics import FEWEST_SEEDS, uar_with_interval
from sercomp.evaluation.within import cross_predict, score
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.splits import hold_out_speakers

_SPLITS = {"by clip": "fingerprint", "by speaker": "person"}


def transfer_matrix(features: FeatureSet) -> pd.DataFrame:
    """A row for each pair of a training corpus and a test corpus. Inside a corpus, the test speakers are new."""
    corpora = {name: features.where(corpus=name) for name in features.corpora}
    rows = []
    for source, training in corpora.items():
        svm = LeastSquaresSVM().fit(training.X, training.y, speaker=training.column("person"))
        for target, tested in corpora.items():
            predicted = cross_predict(svm, tested) if target == source else svm.predict(tested.X)
            rows.append({"source": source, "target": target, **score(tested, predicted)})
    return pd.DataFrame(rows)


def corpus_probe(features: FeatureSet, seed: int = 0) -> pd.DataFrame:
    """Train the SVM to name the corpus instead of the emotion. Return its answers on held-out speakers."""
    corpus, rng = features.column("corpus"), np.random.default_rng(seed)
    held = hold_out_speakers(features.y, features.column("person"), corpus, 0.3, rng)
    probe = LeastSquaresSVM(penalty=0.1).fit(features.X[~held], corpus[~held])
    return features.clips.loc[held, ["corpus", "person"]].assign(named=probe.predict(features.X[held]))


def centre_each_corpus(features: FeatureSet) -> FeatureSet:
    """Subtract each corpus's own mean. For a target, this needs its unlabelled audio."""
    corpus = features.column("corpus")
    blocks = {
        name: block - pd.DataFrame(block).groupby(corpus).transform("mean").to_numpy()
        for name, block in features.blocks.items()
    }
    return replace(features, blocks=blocks)


def leakage(features: FeatureSet, seeds: int = 1) -> pd.DataFrame:
    """Each corpus's cross-validated UAR when the folds are drawn by clip, and by speaker."""
    rows = []
    for name in features.corpora:
        corpus = features.where(corpus=name)
        for split, column in _SPLITS.items():
            runs = [
                corpus.clips.assign(seed=seed, predicted=cross_predict(LeastSquaresSVM(), corpus, column, seed=seed))
                for seed in range(seeds)
            ]
            rows.append({"corpus": name, "split": split, **uar_with_interval(pd.concat(runs))})
    return pd.DataFrame(rows)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    features = load_features([*ACTED, "urdu"])
    yield "transfer-matrix", transfer_matrix(features)
    yield "leakage", leakage(features, FEWEST_SEEDS)
    urdu = features.where(corpus="urdu").clips
    yield "urdu-speakers", urdu.groupby(["speaker", "emotion"]).size().rename("clips").reset_index()
