"""How far a few labelled target clips correct a source SVM."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from sercomp.errors import SercompError
from sercomp.evaluation.affect import affect_task
from sercomp.evaluation.guards import require_separate, without_duplicates
from sercomp.evaluation.results import MEAN, Evaluation
from sercomp.evaluation.trial import fit_method
from sercomp.features.featureset import FeatureSet
from sercomp.methods.cfs import CorrelationSelector
from sercomp.methods.contract import seeded
from sercomp.methods.hinge import HingeSVM
from sercomp.methods.selection.selectors import RandomSelector
from sercomp.methods.supervised import AdaptiveSVM, IncrementalSVM
from sercomp.studies.runner import Study, halves, with_X
from sercomp.studies.tables import Tables, gathered, leads, means, prediction_rows, scores

TASKS = ("arousal", "valence", "four emotions")
BUDGETS = (10, 20, 40, 80, 120)
#: The poster's two speakers gave about 9% of 899 turns.
POSTER_BUDGET = 80
SPEAKER_BUDGET = 40
UNADAPTED, LABELS_ONLY, WITHIN = "no-adaptation", "labels-only", "within-corpus"
SCHEMES = {"adaptive-svm": AdaptiveSVM(), "incremental-svm": IncrementalSVM()}
SCHEME_PAIRS = (("adaptive-svm", UNADAPTED), ("incremental-svm", UNADAPTED), ("incremental-svm", "adaptive-svm"))
_PAIRS = (*SCHEME_PAIRS, *((scheme, other) for scheme in SCHEMES for other in (LABELS_ONLY, WITHIN)))


class Adaptation:
    """One source model and one target, on the halves that `evaluate` would label and test.

    It runs beside `evaluate`, which tells no method who speaks in the pool and would train on the sources for each run.
    """

    def __init__(self, sources: FeatureSet, target: FeatureSet, seeds: Sequence[int]) -> None:
        require_separate(sources, target)
        sources = without_duplicates(sources)
        self.source = HingeSVM().fit(sources.X, sources.y, sources.column("corpus"), sources.column("person"))
        self.n_source_clips = len(sources)
        self._halves = [(seed, *half) for seed in seeds for half in halves(target, seed, 1)]

    def unadapted(self) -> pd.DataFrame:
        return pd.concat(_test(UNADAPTED, self.source, tested, seed) for seed, _, tested in self._halves)

    def bounds(self) -> pd.DataFrame:
        """Predictions with no adaptation, and by an SVM trained on the whole pool and nothing else."""
        within = (_test(WITHIN, fit_method(HingeSVM(), pool, seed), rest, seed) for seed, pool, rest in self._halves)
        return pd.concat([self.unadapted(), *within])

    def adapted(self, budget: int, schemes: Mapping[str, Any] = SCHEMES, speakers: int | None = None) -> pd.DataFrame:
        """Predictions after labelling ``budget`` random clips, of any speakers in the pool or of only so many."""
        tables = []
        for seed, pool, tested in self._halves:
            people = np.random.default_rng(seed).permutation(np.unique(pool.column("person")))
            pool = pool.where(person=people[:speakers])
            if budget > len(pool):
                raise SercompError(f"The budget of {budget} labels is larger than the pool of {len(pool)} clips.")
            X, y = pool.X[:budget], pool.y[:budget]
            models = {name: seeded(scheme, seed).adapt(self.source, X, y) for name, scheme in schemes.items()}
            models[LABELS_ONLY] = (HingeSVM(self.source.penalty_) if len(set(y)) > 1 else DummyClassifier()).fit(X, y)
            tables += [_test(name, model, tested, seed) for name, model in models.items()]
        return pd.concat(tables)


def _test(method: str, model: Any, tested: FeatureSet, seed: int) -> pd.DataFrame:
    return prediction_rows(tested, model.predict(tested.X), method, "none" if method == UNADAPTED else "labelled", seed)


def pooled(*predictions: pd.DataFrame) -> Evaluation:
    return Evaluation.from_predictions(pd.concat(predictions))


def _as_task(features: FeatureSet, task: str) -> FeatureSet:
    return features if task == "four emotions" else affect_task(features, task)


def _task_tables(study: Study, task: str) -> Tables:
    runs = [Adaptation(*sides, range(study.seeds)) for sides in study.transfers(_as_task(study.features, task))]
    bounds, alike = [run.bounds() for run in runs], []
    for budget in BUDGETS:
        evaluation = pooled(*(run.adapted(budget) for run in runs), *bounds)
        yield "supervised-curves", scores(evaluation).assign(budget=budget, task=task)
        paired = leads(evaluation, _PAIRS)
        yield "supervised-paired", paired[paired["target"].isin([MEAN, "urdu"])].assign(budget=budget, task=task)
    for run in runs:
        schemes = {name: type(scheme)(weight=POSTER_BUDGET / run.n_source_clips) for name, scheme in SCHEMES.items()}
        alike.append(run.adapted(POSTER_BUDGET, schemes))
    yield "supervised-alike", means(leads(pooled(*alike, *bounds), SCHEME_PAIRS)).assign(task=task)
    pairs = [("two speakers", UNADAPTED), ("all speakers", UNADAPTED), ("all speakers", "two speakers")]
    paired = leads(pooled(*_by_speakers(study, task)), pairs)
    yield "supervised-speakers", paired.assign(task=task, budget=SPEAKER_BUDGET)


def _by_speakers(study: Study, task: str) -> Iterator[pd.DataFrame]:
    """TESS has one speaker to a pool, and two speakers of URDU seldom have every class, so both are left out."""
    for sources, target in study.transfers(_as_task(study.features, task)):
        if target.corpora[0] not in ("tess", "urdu"):
            whole = _as_task(study.load(target.corpora, benchmark_only=False), task)
            run = Adaptation(sources, whole, range(study.seeds))
            yield run.unadapted()
            for label, speakers in (("two speakers", 2), ("all speakers", None)):
                yield run.adapted(SPEAKER_BUDGET, {label: AdaptiveSVM()}, speakers).query("method == @label")


def _after_selection(study: Study, task: str, selector: Any, seeds: Sequence[int]) -> Iterator[pd.DataFrame]:
    for sources, target in study.transfers(_as_task(study.features, task)):
        kept = fit_method(selector, sources, seeds[0]).get_support()
        adaptation = Adaptation(with_X(sources, sources.X[:, kept]), with_X(target, target.X[:, kept]), seeds)
        yield from (adaptation.unadapted(), adaptation.adapted(POSTER_BUDGET))


def _by_features(study: Study) -> Tables:
    seeds = range(study.seeds)
    for name, own in (("ComParE", replace(study, encoder="compare")), ("Whisper", study)):
        runs = {(task, "CFS"): pooled(*_after_selection(own, task, CorrelationSelector(), seeds)) for task in TASKS}
        drawn = (table for seed in seeds for table in _after_selection(own, TASKS[-1], RandomSelector(50), [seed]))
        for (task, selection), evaluation in (runs | {(TASKS[-1], "random"): pooled(*drawn)}).items():
            labels = {"features": name, "selection": selection, "task": task, "budget": POSTER_BUDGET}
            yield "supervised-features", means(scores(evaluation)).assign(**labels)
            yield "supervised-features-paired", means(leads(evaluation, SCHEME_PAIRS)).assign(**labels)


BUDGET_CURVES = Study(
    "supervised-adaptation",
    """Supervised adaptation on the benchmark clips, leaving one corpus out, for arousal, valence and four emotions. A
    hinge SVM is tuned and trained on the sources. Labels come from half of the target's speakers and the other half is
    tested, then the halves swap; five seeds draw the halves and the clips. The test of speaker diversity uses whole
    targets. Intervals resample speakers and seeds.""",
    lambda study: gathered(part for task in TASKS for part in _task_tables(study, task)),
    benchmark="both",
)
WITH_SELECTION = Study(
    "supervised-adaptation-features",
    """Supervised adaptation with the poster's selection, on ComParE and on Whisper features of the benchmark clips,
    leaving one corpus out. Correlation ranking keeps 500 features and CFS 50, both on the sources; 50 random features
    are the control. Eighty clips from half of the target's speakers are labelled and the other half is tested, then
    the halves swap. Five seeds; intervals resample speakers and seeds.""",
    lambda study: gathered(_by_features(study)),
    benchmark="both",
)
