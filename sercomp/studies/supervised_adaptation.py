"""Supervised adaptation on the benchmark clips, leaving one corpus out, for arousal, valence and four emotions. A hinge
SVM is tuned and trained on the sources. Labels come from half of the target's speakers and the other half is tested,
then the halves swap; five seeds draw the halves and the clips. The test of speaker diversity uses whole targets.
Intervals resample speakers and seeds.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from sercomp.errors import SercompError
from sercomp.evaluation.affect import affect_task
from sercomp.evaluation.guards import require_separate, without_duplicates
from sercomp.evaluation.results import MEAN
from sercomp.evaluation.scenarios import ACTED, transfers_of
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.evaluation.trial import labelling_halves
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.methods.contract import seeded
from sercomp.methods.hinge import HingeSVM
from sercomp.methods.supervised import AdaptiveSVM, IncrementalSVM
from sercomp.studies._runs import leads, run_table, scores

TASKS = ("arousal", "valence", "four emotions")
BUDGETS = (10, 20, 40, 80, 120)
#: The poster's two speakers gave about 9% of 899 turns.
POSTER_BUDGET = 80
UNADAPTED, LABELS_ONLY, WITHIN = "no-adaptation", "labels-only", "within-corpus"
SCHEMES = {"adaptive-svm": AdaptiveSVM(), "incremental-svm": IncrementalSVM()}
SCHEME_PAIRS = (("adaptive-svm", UNADAPTED), ("incremental-svm", UNADAPTED), ("incremental-svm", "adaptive-svm"))
_PAIRS = (*SCHEME_PAIRS, *((scheme, other) for scheme in SCHEMES for other in (LABELS_ONLY, WITHIN)))


class Adaptation:
    """One source model and one target. Training on the sources is the slow part, so all runs share it."""

    def __init__(self, sources: FeatureSet, target: FeatureSet, seeds: Sequence[int]) -> None:
        require_separate(sources, target)
        sources = without_duplicates(sources)
        self.source = HingeSVM().fit(sources.X, sources.y, sources.column("corpus"), sources.column("person"))
        self.n_source_clips, self._target = len(sources), target
        self._halves = [(seed, *half) for seed in seeds for half in labelling_halves(target, seed, 1)]

    def unadapted(self) -> pd.DataFrame:
        return pd.concat(self._test(UNADAPTED, self.source, seed, tested) for seed, _, tested in self._halves)

    def bounds(self) -> pd.DataFrame:
        """Predictions with no adaptation, and by an SVM trained on the whole pool and nothing else."""
        X, y, person, tables = self._target.X, self._target.y, self._target.column("person"), [self.unadapted()]
        for seed, pool, tested in self._halves:
            within = HingeSVM(random_state=seed).fit(X[pool], y[pool], speaker=person[pool])
            tables.append(self._test(WITHIN, within, seed, tested))
        return pd.concat(tables)

    def adapted(self, budget: int, schemes: Mapping[str, Any] = SCHEMES, speakers: int | None = None) -> pd.DataFrame:
        """Predictions after labelling ``budget`` random clips, of any speakers in the pool or of only so many."""
        tables = []
        for seed, pool, tested in self._halves:
            if speakers:
                person = self._target.column("person")[pool]
                pool = pool[np.isin(person, np.random.default_rng(seed).permutation(np.unique(person))[:speakers])]
            if budget > len(pool):
                raise SercompError(f"The budget of {budget} labels is larger than the pool of {len(pool)} clips.")
            X, y = self._target.X[pool[:budget]], self._target.y[pool[:budget]]
            models = {name: seeded(scheme, seed).adapt(self.source, X, y) for name, scheme in schemes.items()}
            models[LABELS_ONLY] = (HingeSVM(self.source.penalty_) if len(set(y)) > 1 else DummyClassifier()).fit(X, y)
            tables += [self._test(name, model, seed, tested) for name, model in models.items()]
        return pd.concat(tables)

    def _test(self, method: str, model: Any, seed: int, rows: np.ndarray) -> pd.DataFrame:
        tested = self._target.take(rows)
        return run_table(
            tested, model.predict(tested.X), method, "none" if method == UNADAPTED else "labelled", seed=seed
        )


def as_task(features: FeatureSet, task: str) -> FeatureSet:
    return features if task == "four emotions" else affect_task(features, task)


def budget_curves(adaptation: Adaptation, budgets: Sequence[int] = BUDGETS) -> pd.DataFrame:
    """One target's UAR against the number of labels, with both bounds."""
    bounds = adaptation.bounds()
    return pd.concat(
        scores(pd.concat([adaptation.adapted(budget), bounds])).assign(budget=budget) for budget in budgets
    )


def _task_tables(benchmark: FeatureSet, task: str) -> Iterator[tuple[str, pd.DataFrame]]:
    features, seeds = as_task(benchmark, task), range(FEWEST_SEEDS)
    transfers = transfers_of("leave-one-out")
    runs = [Adaptation(features.where(corpus=s), features.where(corpus=t), seeds) for s, t in transfers]
    bounds = [run.bounds() for run in runs]
    for budget in BUDGETS:
        predictions = pd.concat([run.adapted(budget) for run in runs] + bounds)
        yield "curves", scores(predictions).assign(budget=budget)
        paired = leads(predictions, _PAIRS)
        yield "paired", paired[paired["target"].isin([MEAN, "urdu"])].assign(budget=budget)

    alike = [
        run.adapted(
            POSTER_BUDGET,
            {name: type(scheme)(weight=POSTER_BUDGET / run.n_source_clips) for name, scheme in SCHEMES.items()},
        )
        for run in runs
    ]
    paired = leads(pd.concat(alike + bounds), SCHEME_PAIRS)
    yield "alike", paired[paired["target"] == MEAN]


def _speaker_table(benchmark: FeatureSet, task: str, budget: int = 40) -> pd.DataFrame:
    """TESS has one speaker to a pool, and two speakers of URDU seldom have every class, so both are left out."""
    predictions = []
    for name in ("emodb", "ravdess", "cremad", "nemo"):
        sources = as_task(benchmark.where(corpus=[other for other in ACTED if other != name]), task)
        run = Adaptation(sources, as_task(load_features(name), task), range(FEWEST_SEEDS))
        predictions.append(run.unadapted())
        for label, speakers in (("two speakers", 2), ("all speakers", None)):
            adapted = run.adapted(budget, {label: AdaptiveSVM()}, speakers)
            predictions.append(adapted[adapted["method"] == label])
    pairs = [("two speakers", UNADAPTED), ("all speakers", UNADAPTED), ("all speakers", "two speakers")]
    return leads(pd.concat(predictions), pairs).assign(task=task, budget=budget)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    benchmark = load_features([*ACTED, "urdu"], benchmark_only=True)
    parts = [(name, table.assign(task=task)) for task in TASKS for name, table in _task_tables(benchmark, task)]
    for wanted in dict(parts):
        yield f"supervised-{wanted}", pd.concat(table for name, table in parts if name == wanted)
    yield "supervised-speakers", pd.concat(_speaker_table(benchmark, task) for task in TASKS)
