"""The paper's selection with every help that we could give it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.utils.validation import validate_data

from sercomp.evaluation.metrics import uar
from sercomp.evaluation.protocol import CONTROL
from sercomp.evaluation.results import Evaluation
from sercomp.features.featureset import FeatureSet
from sercomp.methods.contract import fit_with, seeded
from sercomp.methods.selection.pipelines import select_then_classify
from sercomp.methods.selection.selectors import GeneralizationSelector, MaskSelector
from sercomp.methods.splits import tune
from sercomp.studies.method.searches import fitted_selectors, search_curves
from sercomp.studies.runner import FOUR_LAYERS, FROM_ENGLISH, Study
from sercomp.studies.tables import Tables, leads, means, scores

SHARES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)
LONG = {"100,000 values": "speakers", "100,000 values, strict": "corpora"}
SWEPT = "weights chosen on the sources"
#: Only the weights' ratios matter, so w1 stays at 1.
WEIGHTS = tuple(product((1.0,), (0.0, 1.0, 10.0), (0.0, 0.02, 0.2)))


@dataclass(eq=False, repr=False)
class WeightSweep(MaskSelector):
    """The search, at the fitness weights whose whole pipeline does best on left-out source corpora."""

    random_state: int | None = 0

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, speaker: np.ndarray) -> Self:
        X, y = validate_data(self, X, y)

        def scores(train: np.ndarray, held: np.ndarray) -> Iterator[float]:
            for weights in WEIGHTS:
                pipeline = select_then_classify(GeneralizationSelector(weights, random_state=self.random_state))
                fit_with(pipeline, X[train], y[train], corpus=corpus[train], speaker=speaker[train])
                yield uar(y[held], pipeline.predict(X[held]))

        best, self.source_uar_ = tune(WEIGHTS, scores, y, speaker, corpus, self.random_state)
        selector = GeneralizationSelector(best, random_state=self.random_state)
        self.support_ = selector.fit(X, y, corpus, speaker).support_
        return self


@dataclass(eq=False, repr=False)
class Consensus(MaskSelector):
    """The features that most of several searches keep, each search with its own validation speakers."""

    runs: int = 9
    random_state: int | None = 0

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, speaker: np.ndarray) -> Self:
        X, y = validate_data(self, X, y)
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=self.runs)
        masks = [seeded(GeneralizationSelector(), seed).fit(X, y, corpus, speaker).support_ for seed in seeds]
        self.support_ = np.mean(masks, axis=0) > 0.5
        return self


@dataclass(eq=False, repr=False)
class BlockSelector(MaskSelector):
    """The fittest of all sets of whole blocks, which have these ``widths`` and lie side by side."""

    widths: tuple[int, ...]
    random_state: int | None = 0

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, speaker: np.ndarray) -> Self:
        X, y = validate_data(self, X, y)
        masks = np.repeat(list(product((True, False), repeat=len(self.widths))), self.widths, axis=1)
        fitness = GeneralizationSelector(random_state=self.random_state).fitness(X, y, corpus, speaker)
        self.support_ = masks[fitness(masks).argmax()]
        return self


def _beside_all_features(study: Study, features: FeatureSet, name: str, selector: Any) -> tuple[Evaluation, float]:
    """A selector's runs with their controls and ``full``, and the mean number of features that it keeps."""
    methods = {name: select_then_classify(selector), "full": "full"}
    evaluation = study.evaluate(methods, study.transfers(features), keep_models=True)
    return evaluation, evaluation.where(method=[name]).results["n_features"].mean()


def _compactness(study: Study) -> pd.DataFrame:
    width, curves = study.features.X.shape[1], []
    selectors = [("generalization-ga", GeneralizationSelector(initial_share=share)) for share in SHARES]
    selectors += [("F-test filter", SelectKBest(k=round(share * width))) for share in SHARES]
    for name, selector in selectors:
        evaluation, size = _beside_all_features(study, study.features, name, selector)
        shown = evaluation if name == "generalization-ga" else evaluation.where(method=[name])
        curves.append(means(scores(shown)).assign(n_features=size))
    return pd.concat(curves)


def _wide_pool(study: Study) -> FeatureSet:
    layers, prosody = (replace(study, encoder=encoder).features for encoder in (FOUR_LAYERS, "egemaps"))
    layers = layers.take(pd.Index(layers.column("id")).get_indexer(prosody.column("id")))
    return replace(layers, blocks=layers.blocks | prosody.blocks)


def _tables(study: Study) -> Tables:
    yield "compactness", _compactness(study)
    wide = _wide_pool(study)
    widths = tuple(block.shape[1] for block in wide.blocks.values())
    on_wide = {"wide pool": GeneralizationSelector(), "wide pool, whole blocks": BlockSelector(widths)}
    paired, fitted = [], {}
    for name, selector in (study.estimators | on_wide).items():
        evaluation, size = _beside_all_features(study, wide if name in on_wide else study.features, name, selector)
        own = scores(evaluation.where(method=[name]))[["target", "uar"]]
        paired.append(leads(evaluation, [(name, "full"), (name, CONTROL)]).merge(own).assign(n_features=size))
        fitted[name] = fitted_selectors(evaluation, name)
    yield "best-chance", pd.concat(paired)
    yield "best-chance-courses", search_curves({name: fitted[name] for name in LONG}, *next(study.transfers()))
    swept = pd.DataFrame([selector.source_uar_ for selector in fitted[SWEPT]])
    weights = pd.DataFrame(list(swept.columns), columns=["w1", "w2", "w3"])
    chosen = swept.eq(swept.max(axis=1), axis=0).sum()
    yield "best-chance-weights", weights.assign(source_uar=swept.mean().to_numpy(), chosen=chosen.to_numpy())


BEST_CHANCE = Study(
    "best-chance",
    """The paper's selection with every help that we could give it, from the English corpora to EmoDB and nEMO, with
    five seeds. It trains on the sources' benchmark clips and is tested on the targets'. Each variant is paired with
    all the features of its own pool, and with a random subset of its size. The pool is layer 6 of Whisper-small, or,
    where a name says wide, layers 4 to 7 and eGeMAPS. The targets' scores along the long searches steer nothing.""",
    _tables,
    methods={
        **{name: GeneralizationSelector(validation=form, generations=2499) for name, form in LONG.items()},
        SWEPT: WeightSweep(),
        "consensus of nine runs": Consensus(),
        "defaults": GeneralizationSelector(),
        "strict": GeneralizationSelector(validation="corpora"),
    },
    scenario=FROM_ENGLISH,
    benchmark="both",
)
