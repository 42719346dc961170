"""`evaluate`: run named methods from sources to targets under the rules of the experiment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

import pandas as pd

from sercomp.cluster import on_cluster
from sercomp.corpora.locate import is_on_disk
from sercomp.corpora.registry import CORPORA
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.errors import SercompError
from sercomp.evaluation.grid import run_grid
from sercomp.evaluation.guards import require_separate, with_copy_groups, without_duplicates
from sercomp.evaluation.preflight import require_feasible, stand_in
from sercomp.evaluation.results import MEAN, TRIAL_KEY, Evaluation
from sercomp.evaluation.scenarios import transfers_of
from sercomp.evaluation.trial import Trial, labelling_halves
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.features.load import CorpusSpec, as_list, benchmark_of, load_each, wanted_emotions
from sercomp.features.pack import PACKED_CORPORA
from sercomp.methods.contract import access_of, selects_features
from sercomp.methods.registry import DEFAULT_METHODS, make_method

CONTROL = "random-subset"
Corpora = CorpusSpec | Sequence[CorpusSpec]
Methods = str | Sequence[str] | Mapping[str, Any]


def evaluate(
    sources: Corpora | None = None,
    targets: Corpora | None = None,
    methods: Methods = DEFAULT_METHODS,
    *,
    scenario: str | None = None,
    features: FeatureSet | None = None,
    encoder: EncoderChoice | str | None = None,
    seeds: int = 5,
    budget: int = 100,
    emotions: Sequence[str] = FOUR_EMOTIONS,
    benchmark_only: bool = False,
    measure_gap: bool = True,
    jobs: int = -1,
    scheduler: Any = None,
    resume: bool = True,
    keep_models: bool = False,
) -> Evaluation:
    """Train each method on the sources and test it on each target.

    Args:
        sources: Known names, ``NAME=FOLDER``, manifests or feature sets.
        targets: The same. None may share a name, a speaker or a recording with a source.
        methods: Names, or a mapping from your own names to scikit-learn estimators or known names.
            Each method that selects features brings a random subset of equal size as its control.
        scenario: A named experiment, in place of ``sources`` and ``targets``.
        features: Ready-made features in which to look corpora up by name, in place of ``encoder``.
        encoder: A hub name or folder, or an `EncoderChoice`. None takes that of the feature sets among the
            corpora, or else the default one.
        seeds: How many times to repeat each trial. A verdict needs five.
        budget: How many target clips a method with ``labelled`` access may label.
        emotions: The classes to train and test on, in any spelling that a manifest may use.
        benchmark_only: Test only on the benchmark clips of packed targets.
        measure_gap: Fit each method a second time, for the intra-corpus score and the generalization gap.
        jobs: Processes to use; -1 is one per core.
        scheduler: A Dask scheduler's address, cluster or client, on which to extract and run instead.
        resume: Reuse the trials that were finished before with the same data, settings and code.
        keep_models: Return the fitted methods too, as ``models``. The cache holds none, so every trial is run.
    """
    if seeds < 1 or budget < 1:
        raise SercompError("The number of seeds and the budget must each be at least 1.")
    if jobs == 0:
        raise SercompError("The number of jobs must be at least 1, or -1 for one per core.")
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    if not methods:
        raise SercompError("Name at least one method.")
    estimators = {name: make_method(method) if isinstance(method, str) else method for name, method in methods.items()}
    controls = _controls(estimators)
    needs_labels = "labelled" in {access_of(estimator) for estimator in estimators.values()}
    plan, notes = _plan(sources, targets, scenario, features)
    specs = list(dict.fromkeys(spec for sides in plan for side in sides for spec in side))
    found = [_look_up(spec, features) for spec in specs]
    if len(emotions := wanted_emotions(emotions, found)) < 2:
        raise SercompError("Name at least two emotions to tell apart.")

    def transfers(corpora: Iterable[FeatureSet]) -> Iterator[tuple[FeatureSet, list[FeatureSet]]]:
        by_spec = dict(zip(specs, corpora, strict=True))
        for sides in plan:
            trained, tested = (_by_corpus([by_spec[spec] for spec in side]) for side in sides)
            yield concatenate(trained), [benchmark_of(target) if benchmark_only else target for target in tested]

    def require_pool(target: FeatureSet) -> None:
        for seed in range(seeds if needs_labels else 0):
            labelling_halves(target, seed, budget)

    def before_extraction(tables: list[pd.DataFrame]) -> None:
        for training, tested in transfers(map(stand_in, tables)):
            require_feasible(training, tested, [method for method in methods.values() if isinstance(method, str)])
            for target in tested:
                require_pool(target)

    trials = []
    with on_cluster(scheduler):
        for training, tested in transfers(load_each(found, encoder, emotions, check=before_extraction)):
            training = without_duplicates(training)
            tested = [with_copy_groups(target) if needs_labels else target for target in tested]
            for target in tested:
                require_separate(training, target)
                require_pool(target)
                notes += [*training.notes, *target.notes, *_missing_classes(training, target, emotions)]
            trials += [
                Trial(training, tuple(tested), name, method, seed, budget, controls.get(name), measure_gap, keep_models)
                for name, method in estimators.items()
                for seed in range(seeds)
                if name not in controls.values()
            ]
        outcomes = run_grid(trials, jobs, resume)

    results = pd.DataFrame([outcome.scores for outcome in outcomes])
    notes += [f"{run.method} on {run.target}: {run.note}." for run in results.itertuples() if run.note]
    settings = {
        "encoder": training.encoder.name if training.encoder else "given features",
        "blocks": list(training.blocks),
        "recipe": training.recipe,
        "emotions": list(emotions),
        "benchmark_only": benchmark_only,
    }
    predictions = pd.concat([outcome.predictions for outcome in outcomes], ignore_index=True)
    models = {itemgetter(*TRIAL_KEY)(outcome.scores): outcome.model for outcome in outcomes if keep_models}
    return Evaluation(results, predictions, tuple(dict.fromkeys(notes)), settings, models)


def _controls(estimators: dict[str, Any]) -> dict[str, str]:
    """The name of each selection's control. The paper's method, or else the first, gets the plain name."""
    selections = [name for name, estimator in estimators.items() if name != CONTROL and selects_features(estimator)]
    selections.sort(key=lambda name: name != "generalization-ga")
    return {name: f"{CONTROL}:{name}" if rank else CONTROL for rank, name in enumerate(selections)}


def _plan(
    sources: Corpora | None, targets: Corpora | None, scenario: str | None, features: FeatureSet | None
) -> tuple[list[tuple[Sequence[CorpusSpec], Sequence[CorpusSpec]]], list[str]]:
    """Pairs of sources and targets, and notes on what had to be left out."""
    if bool(scenario) == bool(sources or targets) or bool(sources) != bool(targets):
        raise SercompError("Give either a scenario, or both sources and targets.")
    if sources and targets:
        return [(as_list(sources), as_list(targets))], []
    transfers = transfers_of(str(scenario))
    notes = {name: note for _, names in transfers for name in names if (note := _why_left_out(name, features))}
    plan = [(trained, [name for name in tested if name not in notes]) for trained, tested in transfers]
    # With no target left the whole plan stands, so that loading it names what is missing.
    return [(trained, tested) for trained, tested in plan if tested] or list(transfers), list(notes.values())


def _why_left_out(target: str, features: FeatureSet | None) -> str | None:
    corpus = CORPORA[target]
    if features is not None:
        return None if target in features.corpora else f"{corpus.title} was left out, because the features lack it."
    if target in PACKED_CORPORA or is_on_disk(target):
        return None
    return f"{corpus.title} was left out, because its complete audio is not on disk. {corpus.how_to_get()}"


def _look_up(spec: CorpusSpec, features: FeatureSet | None) -> CorpusSpec:
    if features is None or isinstance(spec, FeatureSet):
        return spec
    if spec not in features.corpora:
        raise SercompError(f"The given features have no corpus {spec}, only {', '.join(features.corpora)}.")
    return features.where(corpus=spec)


def _by_corpus(parts: list[FeatureSet]) -> list[FeatureSet]:
    corpora = [part.where(corpus=name) for part in parts for name in part.corpora]
    names = [corpus.corpora[0] for corpus in corpora]
    if repeated := [name for name in names if names.count(name) > 1 or name == MEAN]:
        raise SercompError(f"The corpus name {repeated[0]} is taken. List it once, or rename its manifest.")
    return corpora


def _missing_classes(sources: FeatureSet, target: FeatureSet, emotions: Sequence[str]) -> Iterator[str]:
    name, present = target.corpora[0], set(target.y)
    if absent := [emotion for emotion in map(str, emotions) if emotion not in present]:
        yield f"{name} has no {' or '.join(absent)} clips, so it is scored on the classes that it has."
    if unlearnt := sorted(present - set(sources.y)):
        yield f"The sources have no {' or '.join(unlearnt)} clips, so those clips of {name} all count as errors."
    for source, labels in sources.clips.groupby("corpus", sort=False)["emotion"]:
        if lacking := sorted(set(sources.clips["emotion"]) - set(labels)):
            yield f"The source {source} has no {' or '.join(map(str, lacking))} clips."
