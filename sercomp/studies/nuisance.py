"""What selection keeps, and whom the methods fail, leaving one corpus out with five seeds. Masks are searched on the
sources' benchmark clips, and the probes read those clips: corpus and gender from held-out speakers, and the speaker
from held-out clips. Subgroups and confusions come from the complete corpora. A group's UAR is over the emotions that
it has, and only groups with all four count.
"""

from collections.abc import Iterator

import joblib
import numpy as np
import pandas as pd

from sercomp.evaluation.metrics import stability, uar
from sercomp.evaluation.protocol import CONTROL, evaluate
from sercomp.evaluation.scenarios import ACTED
from sercomp.evaluation.statistics import FEWEST_SEEDS, uar_with_interval
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.splits import hold_out_speakers
from sercomp.studies._runs import fitted_on, leaving_one_out
from sercomp.studies.searches import selector_of

SELECTIONS = ("generalization-ga", "standard-ga")
FACTORS = {"corpus": "corpus", "gender": "gender", "speaker": "person"}


def probes(features: FeatureSet, masks: dict[str, np.ndarray], seed: int = 0) -> pd.DataFrame:
    """How well a linear probe reads each factor from the features that each mask keeps."""
    rng, rows = np.random.default_rng(seed), []
    new_speakers = hold_out_speakers(features.y, features.column("person"), features.column("corpus"), 0.3, rng)
    for factor, column in FACTORS.items():
        labels = features.column(column)
        held = rng.random(len(labels)) < 0.3 if factor == "speaker" else new_speakers
        for method, mask in masks.items():
            X = features.X[:, mask]
            named = LeastSquaresSVM(0.1).fit(X[~held], labels[~held]).predict(X[held])
            score = {"uar": uar(labels[held], named), "chance": 1 / len(set(labels))}
            rows.append({"factor": factor, "method": method, **score})
    return pd.DataFrame(rows)


def _masks_and_probes(sources: FeatureSet, seed: int) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    masks = {name: fitted_on(sources, selector_of(name), seed).support_ for name in SELECTIONS}
    masks[CONTROL] = np.random.default_rng(seed).permutation(masks[SELECTIONS[0]])
    return masks, probes(sources, {"full": np.ones_like(masks[CONTROL])} | masks, seed)


def group_scores(predictions: pd.DataFrame, factor: str) -> pd.DataFrame:
    """Each method's UAR in each group of each target, for the groups that have every emotion."""
    keys, n_emotions = ["target", "method", "access", factor], predictions["emotion"].nunique()
    recalls = (predictions["emotion"] == predictions["predicted"]).groupby([predictions[k] for k in (*keys, "emotion")])
    by_emotion = recalls.mean().unstack("emotion")
    table = by_emotion[by_emotion.count(axis=1) == n_emotions].mean(axis=1).rename("uar").reset_index()
    return table.rename(columns={factor: "group"}).assign(factor=factor)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    agreement, probed = [], []
    for sources, target in leaving_one_out(load_features([*ACTED, "urdu"], benchmark_only=True)):
        runs = joblib.Parallel(-1)(joblib.delayed(_masks_and_probes)(sources, seed) for seed in range(FEWEST_SEEDS))
        for method in (*SELECTIONS, CONTROL):
            index = stability(np.array([masks[method] for masks, _ in runs]))
            agreement.append({"target": target.corpora[0], "method": method, "access": "none", "stability": index})
        probed += [table for _, table in runs]
    yield "nuisance-stability", pd.DataFrame(agreement)
    by_probe = pd.concat(probed).groupby(["factor", "method"], sort=False, as_index=False)
    yield (
        "nuisance-probes",
        by_probe.agg(uar=("uar", "mean"), low=("uar", "min"), high=("uar", "max"), chance=("chance", "mean")),
    )

    plain = evaluate(scenario="leave-one-out", methods=["full", SELECTIONS[0]]).predictions
    adapted = evaluate(scenario="leave-one-out", methods="recommended-adapted", measure_gap=False).predictions
    predictions = pd.concat([plain[plain["method"] != CONTROL], adapted], ignore_index=True)
    groups = pd.concat(group_scores(predictions, factor) for factor in ("speaker", "sentence"))
    spread = groups.groupby(["factor", "target", "method", "access"])["uar"]
    yield (
        "nuisance-spread",
        spread.agg(groups="size", lowest="min", median="median", highest="max", deviation="std").reset_index(),
    )
    by_gender = predictions.groupby(["target", "method", "access", "gender"], sort=False)
    yield "nuisance-gender", by_gender.apply(uar_with_interval).reset_index()
    answers = predictions.groupby(["target", "method", "access", "emotion"])["predicted"]
    yield "nuisance-confusions", answers.value_counts(normalize=True).rename("share").reset_index()
