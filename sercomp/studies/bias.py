"""How large corpus bias is: transfer between single corpora, leakage through speakers, and a probe for the corpus."""

import numpy as np
import pandas as pd

from sercomp.evaluation.metrics import uar
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.statistics import uar_with_interval
from sercomp.evaluation.within import cross_predict, score
from sercomp.features.featureset import FeatureSet
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.splits import hold_out_speakers
from sercomp.studies.runner import Study, with_X
from sercomp.studies.tables import Tables

_SPLITS = {"by clip": "fingerprint", "by speaker": "person"}
_PROBED_SHARE = 0.3


def transfer_matrix(features: FeatureSet) -> pd.DataFrame:
    """A row for each pair of a training corpus and a test corpus. Inside a corpus, the test speakers are new."""
    corpora, rows = {name: features.where(corpus=name) for name in features.corpora}, []
    for source, own in corpora.items():
        others = [other for other in corpora.values() if other is not own]
        away = evaluate(own, others, "full", seeds=1, measure_gap=False).predictions.groupby("target")
        found = {target: uar_with_interval(predictions) for target, predictions in away}
        found[source] = score(own, cross_predict(LeastSquaresSVM(), own))
        rows += [{"source": source, "target": target, **found[target]} for target in corpora]
    return pd.DataFrame(rows)


def corpus_probe(features: FeatureSet, seed: int = 0, column: str = "corpus") -> pd.DataFrame:
    """Train the SVM to name the corpus, or another column, instead of the emotion. Return its held-out answers.

    Whole speakers are held out, except when it is to name the ``person``.
    """
    labels, rng = features.column(column), np.random.default_rng(seed)
    held = hold_out_speakers(features.y, features.column("person"), features.column("corpus"), _PROBED_SHARE, rng)
    if column == "person":
        held = rng.random(len(labels)) < _PROBED_SHARE
    probe = LeastSquaresSVM(penalty=0.1).fit(features.X[~held], labels[~held])
    return features.clips.loc[held, ["corpus", "person"]].assign(
        **{column: labels[held]}, named=probe.predict(features.X[held])
    )


def probe_uar(features: FeatureSet, seed: int = 0, column: str = "corpus") -> float:
    answers = corpus_probe(features, seed, column)
    return uar(answers[column].to_numpy(str), answers["named"].to_numpy(str))


def centre_each_corpus(features: FeatureSet) -> FeatureSet:
    """Subtract each corpus's own mean. For a target, this needs its unlabelled audio."""
    centres = pd.DataFrame(features.X).groupby(features.column("corpus")).transform("mean")
    return with_X(features, features.X - centres.to_numpy())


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


def _tables(study: Study) -> Tables:
    yield "transfer-matrix", transfer_matrix(study.features)
    yield "leakage", leakage(study.features, study.seeds)
    urdu = study.features.where(corpus="urdu").clips
    yield "urdu-speakers", urdu.groupby(["speaker", "emotion"]).size().rename("clips").reset_index()


BIAS = Study(
    "bias",
    """Train the tuned least-squares SVM on each corpus and test it on each, with layer 6 of Whisper-small and four
    emotions. Scores inside a corpus use four folds, split by speaker or, to measure leakage, by clip; those are
    averaged over five seeds.""",
    _tables,
)
