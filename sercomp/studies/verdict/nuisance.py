"""What selection keeps, and whom the methods fail."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sercomp.evaluation.metrics import stability
from sercomp.evaluation.protocol import CONTROL
from sercomp.evaluation.statistics import uar_with_interval
from sercomp.features.featureset import FeatureSet
from sercomp.studies.bias import probe_uar
from sercomp.studies.method.searches import fitted_selectors
from sercomp.studies.runner import Study, with_X
from sercomp.studies.tables import Tables

SELECTIONS = ("generalization-ga", "standard-ga")
FACTORS = {"corpus": "corpus", "gender": "gender", "speaker": "person"}


def probes(features: FeatureSet, masks: dict[str, np.ndarray], seed: int = 0) -> pd.DataFrame:
    """How well a linear probe reads each factor from the features that each mask keeps."""
    rows = [
        (
            factor,
            method,
            probe_uar(with_X(features, features.X[:, mask]), seed, column),
            1 / len(set(features.column(column))),
        )
        for factor, column in FACTORS.items()
        for method, mask in masks.items()
    ]
    return pd.DataFrame(rows, columns=["factor", "method", "uar", "chance"])


def group_scores(predictions: pd.DataFrame, factor: str) -> pd.DataFrame:
    """Each method's UAR in each group of each target, for the groups that have every emotion."""
    keys, n_emotions = ["target", "method", "access", factor], predictions["emotion"].nunique()
    recalls = (predictions["emotion"] == predictions["predicted"]).groupby([predictions[k] for k in (*keys, "emotion")])
    by_emotion = recalls.mean().unstack("emotion")
    table = by_emotion[by_emotion.count(axis=1) == n_emotions].mean(axis=1).rename("uar").reset_index()
    return table.rename(columns={factor: "group"}).assign(factor=factor)


def _what_is_kept(study: Study) -> Tables:
    agreement, probed = [], []
    for sources, target in study.transfers():
        evaluation = study.evaluate(SELECTIONS, [(sources, target)], keep_models=True)
        masks = {name: [selector.support_ for selector in fitted_selectors(evaluation, name)] for name in SELECTIONS}
        masks[CONTROL] = [
            np.random.default_rng(seed).permutation(mask) for seed, mask in enumerate(masks[SELECTIONS[0]])
        ]
        agreement += [(target.corpora[0], name, "none", stability(np.array(own))) for name, own in masks.items()]
        everything = {"full": np.ones(sources.X.shape[1], bool)}
        for seed in range(study.seeds):
            probed.append(probes(sources, everything | {name: own[seed] for name, own in masks.items()}, seed))
    yield "nuisance-stability", pd.DataFrame(agreement, columns=["target", "method", "access", "stability"])
    by_probe = pd.concat(probed).groupby(["factor", "method"], sort=False, as_index=False)
    table = by_probe.agg(uar=("uar", "mean"), low=("uar", "min"), high=("uar", "max"), chance=("chance", "mean"))
    yield "nuisance-probes", table


def _tables(study: Study) -> Tables:
    yield from _what_is_kept(replace(study, benchmark="both"))
    predictions = study.evaluate().where(method=list(study.methods)).predictions
    groups = pd.concat(group_scores(predictions, factor) for factor in ("speaker", "sentence"))
    spread = groups.groupby(["factor", "target", "method", "access"])["uar"]
    table = spread.agg(groups="size", lowest="min", median="median", highest="max", deviation="std")
    yield "nuisance-spread", table.reset_index()
    by_gender = predictions.groupby(["target", "method", "access", "gender"], sort=False)
    yield "nuisance-gender", by_gender.apply(uar_with_interval).reset_index()
    answers = predictions.groupby(["target", "method", "access", "emotion"])["predicted"]
    yield "nuisance-confusions", answers.value_counts(normalize=True).rename("share").reset_index()


NUISANCE = Study(
    "nuisance",
    """What selection keeps, and whom the methods fail, leaving one corpus out with five seeds. Masks are searched on
    the sources' benchmark clips, and the probes read those clips: corpus and gender from held-out speakers, and the
    speaker from held-out clips. Subgroups and confusions come from the complete corpora. A group's UAR is over the
    emotions that it has, and only groups with all four count.""",
    _tables,
    methods=("full", SELECTIONS[0], "recommended-adapted"),
)
