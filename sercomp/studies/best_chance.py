"""The paper's selection with every help that we could give it, from the English corpora to EmoDB and nEMO, with five
seeds. It trains on the sources' benchmark clips and is tested on the targets'. Each variant is paired with all the
features of its own pool, and with a random subset of its size. The pool is layer 6 of Whisper-small, or, where a name
says wide, layers 4 to 7 and eGeMAPS. The targets' scores along the long searches steer nothing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest

from sercomp.evaluation.guards import require_separate, without_duplicates
from sercomp.evaluation.protocol import CONTROL
from sercomp.evaluation.results import MEAN
from sercomp.evaluation.scenarios import ENGLISH
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.features.pack import PACKED_LAYERS
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.selection.pipelines import random_subset, select_then_classify
from sercomp.methods.selection.selectors import GeneralizationSelector
from sercomp.studies._chances import BlockSelector, Consensus, WeightSweep
from sercomp.studies._runs import fitted_on, for_each_seed, leads, run_table, scores
from sercomp.studies.searches import search_curve, target_scorer

TARGETS = ("emodb", "nemo")
LONG = {"100,000 values": "speakers", "100,000 values, strict": "corpora"}
SHARES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)


def _sides(features: FeatureSet) -> tuple[FeatureSet, FeatureSet]:
    sources, targets = without_duplicates(features.where(corpus=ENGLISH)), features.where(corpus=TARGETS)
    require_separate(sources, targets)
    return sources, targets


def _tested(model: Any, targets: FeatureSet, method: str, seed: int) -> pd.DataFrame:
    each = (targets.where(corpus=name) for name in targets.corpora)
    return pd.concat(run_table(target, model.predict(target.X), method, "none", seed=seed) for target in each)


def _run(sources: FeatureSet, targets: FeatureSet, selector: Any, seed: int) -> tuple[Any, pd.DataFrame]:
    model = fitted_on(sources, select_then_classify(selector), seed)
    control = fitted_on(sources, random_subset(model[0].get_support().sum()), seed)
    return model[0], pd.concat([_tested(model, targets, "selected", seed), _tested(control, targets, CONTROL, seed)])


def _compare(features: FeatureSet, selectors: Mapping[Any, Any]) -> Iterator[tuple[Any, list[Any], pd.DataFrame]]:
    """For each selector its name, its fits, and their predictions beside their controls' and all features'."""
    sources, targets = _sides(features)
    full = for_each_seed(_tested(fitted_on(sources, LeastSquaresSVM()), targets, "full", 0), FEWEST_SEEDS)
    jobs = (joblib.delayed(_run)(sources, targets, s, seed) for s in selectors.values() for seed in range(FEWEST_SEEDS))
    done = iter(joblib.Parallel(-1, batch_size=1)(jobs))
    for name in selectors:
        fits, tables = zip(*(next(done) for _ in range(FEWEST_SEEDS)), strict=True)
        yield name, list(fits), pd.concat([*tables, full])


def _size(fits: list[Any]) -> float:
    return float(np.mean([fit.get_support().sum() for fit in fits]))


def _wide_pool() -> FeatureSet:
    names = [*ENGLISH, *TARGETS]
    layers = load_features(names, EncoderChoice(layers=PACKED_LAYERS), benchmark_only=True)
    prosody = load_features(names, "egemaps", benchmark_only=True)
    layers = layers.take(pd.Index(layers.column("id")).get_indexer(prosody.column("id")))
    return replace(layers, blocks=layers.blocks | prosody.blocks)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    middle, wide = load_features([*ENGLISH, *TARGETS], benchmark_only=True), _wide_pool()
    small = {("generalization-ga", share): GeneralizationSelector(initial_share=share) for share in SHARES}
    small |= {("F-test filter", share): SelectKBest(k=round(share * middle.X.shape[1])) for share in SHARES}
    curves = []
    for (method, _), fits, predictions in _compare(middle, small):
        table = scores(predictions).assign(n_features=_size(fits)).set_index("target").loc[[MEAN]].reset_index()
        own = table if method == "generalization-ga" else table.query("method == 'selected'")
        curves.append(own.replace({"method": {"selected": method}}))
    yield "compactness", pd.concat(curves)

    on_middle = {
        **{name: GeneralizationSelector(validation=form, generations=2499) for name, form in LONG.items()},
        "weights chosen on the sources": WeightSweep(),
        "consensus of nine runs": Consensus(),
        "defaults": GeneralizationSelector(),
        "strict": GeneralizationSelector(validation="corpora"),
    }
    widths = tuple(block.shape[1] for block in wide.blocks.values())
    on_wide = {"wide pool": GeneralizationSelector(), "wide pool, whole blocks": BlockSelector(widths)}
    paired, fitted = [], {}
    for name, fits, predictions in (*_compare(middle, on_middle), *_compare(wide, on_wide)):
        uar = scores(predictions).query("method == 'selected'")[["target", "uar"]]
        table = leads(predictions, [("selected", "full"), ("selected", CONTROL)]).merge(uar)
        paired.append(table.assign(method=name, n_features=_size(fits)))
        fitted[name] = fits
    yield "best-chance", pd.concat(paired)
    on_targets = target_scorer(*_sides(middle))
    courses = (
        search_curve(fit, on_targets).assign(method=name, seed=seed)
        for name in LONG
        for seed, fit in enumerate(fitted[name])
    )
    yield "best-chance-courses", pd.concat(courses)
    swept = pd.DataFrame([fit.source_uar_ for fit in fitted["weights chosen on the sources"]])
    weights = pd.DataFrame(list(swept.columns), columns=["w1", "w2", "w3"])
    chosen = swept.eq(swept.max(axis=1), axis=0).sum()
    yield "best-chance-weights", weights.assign(source_uar=swept.mean().to_numpy(), chosen=chosen.to_numpy())
