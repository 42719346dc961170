"""Whether a network that hides the corpus transfers better."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sercomp.evaluation.scenarios import ENGLISH, Transfer
from sercomp.methods.invariant import learn_then_classify
from sercomp.studies.bias import probe_uar
from sercomp.studies.runner import Study, with_X
from sercomp.studies.tables import Tables

BASELINES = ("full", "network", "corpus-zscore")
STRENGTHS = (0.0, 0.1, 0.3, 1.0, 3.0)


def shifted_toy(n_clips: int = 300) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Source clips and labels, then the target's. Both features tell the class, but the target's second is shifted."""
    rng, y = np.random.default_rng(0), np.arange(n_clips) % 2
    source, target = (2 * y[:, None] - 1) * np.array([1.2, 0.8]) + rng.normal(0, 0.7, (2, n_clips, 2))
    return source, y, target + np.array([0, 4]), y


def _strength_sweep(study: Study) -> pd.DataFrame:
    """For each strength of DANN, the target's UAR with its interval, and how well a probe still names the corpus."""
    features, tables = study.features, []
    for strength in STRENGTHS:
        evaluation = study.evaluate({"dann": learn_then_classify("dann", strength=strength)}, keep_models=True)
        probes = [probe_uar(with_X(features, model[0].transform(features.X))) for model in evaluation.models.values()]
        tables.append(evaluation.summary().assign(strength=strength, probe=np.mean(probes)))
    columns = ["strength", "uar", "low", "high", "probe", "target", "access"]
    return pd.concat(tables)[columns].assign(corpora=len(features.corpora))


def _tables(study: Study) -> Tables:
    evaluation = study.evaluate()
    yield "dann", evaluation.summary().drop(columns=["intra_uar", "gap", "n_features"])
    yield "dann-paired", pd.concat([evaluation.compare(name) for name in BASELINES])
    yield "dann-strength", _strength_sweep(replace(study, scenario=[Transfer(ENGLISH, ("nemo",))]))


DANN = Study(
    "dann",
    """DANN and its relatives on the fixed Whisper-small features of the benchmark clips, leaving one corpus out, five
    seeds, each at its default settings, beside the same network with no auxiliary loss, CORAL and per-corpus
    z-scoring. A second table sweeps DANN's strength from the English corpora to nEMO, with a probe that names the
    corpus; it is there to be looked at, and set no default.""",
    _tables,
    methods=(*BASELINES, "dann-sources", "multitask-gender", "multitask-speaker", "dann", "mmd", "lmmd", "coral"),
    benchmark="both",
)
