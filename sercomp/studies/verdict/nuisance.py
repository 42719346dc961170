"""What selection keeps, and whom the methods fail."""

from dataclasses import replace
from itertools import product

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
from sercomp.studies.verdict.selections import PROPOSED

SELECTIONS = (PROPOSED, "standard-ga")
FACTORS = {"corpus": "corpus", "gender": "gender", "speaker": "person"}


def probes(features: FeatureSet, masks: dict[str, np.ndarray], seed: int = 0) -> pd.DataFrame:
    """How well a linear probe reads each factor from the features that each mask keeps."""
    rows = []
    for (factor, column), (method, mask) in product(FACTORS.items(), masks.items()):
        kept = with_X(features, features.X[:, mask])
        rows.append((factor, method, probe_uar(kept, seed, column), 1 / kept.clips[column].nunique()))
    return pd.DataFrame(rows, columns=["factor", "method", "uar", "chance"])


def group_scores(predictions: pd.DataFrame, factor: str) -> pd.DataFrame:
    """Each method's UAR in each group of each target, for the groups that have every emotion."""
    answers = predictions.assign(group=predictions[factor], right=predictions["emotion"] == predictions["predicted"])
    recalls = answers.pivot_table("right", ["target", "method", "access", "group"], "emotion").dropna()
    return recalls.mean(axis=1).reset_index(name="uar").assign(factor=factor)


def _what_is_kept(study: Study) -> Tables:
    agreement, probed = [], []
    for sources, target in study.transfers():
        evaluation = study.evaluate(SELECTIONS, [(sources, target)], keep_models=True)
        masks = {name: [selector.support_ for selector in fitted_selectors(evaluation, name)] for name in SELECTIONS}
        masks[CONTROL] = [np.random.default_rng(seed).permutation(mask) for seed, mask in enumerate(masks[PROPOSED])]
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
    methods=("full", PROPOSED, "recommended-adapted"),
)
