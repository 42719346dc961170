"""One trial of an experiment: one method with one seed, trained on the sources and tested on their targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sercomp.errors import SercompError
from sercomp.evaluation.guards import Annotator, heard_unlabelled, require_independent_predictions, tuned_on
from sercomp.evaluation.metrics import checked_labels, macro_f1, uar
from sercomp.features.featureset import FeatureSet
from sercomp.methods.contract import access_of, classifier_of, fit_with, n_features_used, predict_sources, seeded
from sercomp.methods.selection.pipelines import random_subset
from sercomp.methods.splits import hold_out_speakers

INTRA_TEST_SHARE = 0.2


@dataclass(frozen=True)
class Trial:
    """What to run. ``control`` names the random subset of equal size that is run with a selection."""

    sources: FeatureSet
    targets: tuple[FeatureSet, ...]
    method: str
    estimator: Any
    seed: int
    budget: int
    control: str | None = None
    measure_gap: bool = True
    keep_model: bool = False

    def fit(self, sources: FeatureSet, X_target: Any = None, pool_labels: Any = None) -> Any:
        return fit_method(self.estimator, sources, self.seed, X_target, pool_labels, self.budget)


@dataclass(frozen=True)
class Outcome:
    """One row of the results, and the predictions and, if it was kept, the fitted model behind it."""

    scores: dict[str, Any]
    predictions: pd.DataFrame
    model: Any = None


def run_trial(trial: Trial) -> list[Outcome]:
    """Return an outcome for each target, and one more for each when there is a control."""
    outcomes = list(_outcomes(trial))
    if trial.control:
        sizes = [outcome.scores["n_features"] for outcome in outcomes]
        for size in dict.fromkeys(sizes):
            targets = tuple(target for target, n in zip(trial.targets, sizes, strict=True) if n == size)
            outcomes += _outcomes(replace(trial, targets=targets, method=trial.control, estimator=random_subset(size)))
    return outcomes


def _outcomes(trial: Trial) -> Iterator[Outcome]:
    access = shown_access = access_of(trial.estimator)
    # Summaries give a method one access, so one target that the encoder heard raises it for the whole run.
    if access == "none" and any(heard_unlabelled(target).any() for target in trial.targets):
        shown_access = "unlabelled"
    if access == "none":
        fitted, intra = trial.fit(trial.sources), _intra_uar(trial)
    for target in trial.targets:
        classes = np.union1d(trial.sources.y, target.y)
        if access == "none":
            predicted = checked_labels(fitted.predict(target.X), len(target), classes, trial.method)
            require_independent_predictions(trial.method, fitted, target.X, predicted)
        elif access == "unlabelled":
            # Shuffled, because corpora are often sorted by emotion.
            order = np.random.default_rng(trial.seed).permutation(len(target))
            shuffled = target.X[order]
            fitted, intra = trial.fit(trial.sources, shuffled), _intra_uar(trial, shuffled)
            predicted = checked_labels(fitted.predict(shuffled), len(target), classes, trial.method)[order.argsort()]
        else:
            predicted = np.empty(len(target), dtype=classes.dtype)
            for pool, tested in labelling_halves(target, trial.seed, trial.budget):
                fitted = trial.fit(trial.sources, target.X[pool], target.y[pool])
                predicted[tested] = checked_labels(fitted.predict(target.X[tested]), len(tested), classes, trial.method)
            intra = _intra_uar(trial, target.X[pool], target.y[pool])
        key = {"target": target.corpora[0], "method": trial.method, "access": shown_access, "seed": trial.seed}
        score = uar(target.y, predicted)
        scores = key | {
            "uar": score,
            "macro_f1": macro_f1(target.y, predicted),
            "intra_uar": intra,
            "gap": intra - score,
            "n_features": n_features_used(fitted, target.X.shape[1]),
            "budget": trial.budget if access == "labelled" else 0,
            "sources": "+".join(trial.sources.corpora),
            "note": getattr(classifier_of(fitted), "note_", ""),
        }
        clips = target.clips.filter(["id", "speaker", "gender", "sentence", "emotion"])
        predictions = pd.DataFrame(key | dict(clips.items()) | {"predicted": predicted})
        yield Outcome(scores, predictions, fitted if trial.keep_model else None)


def fit_method(
    estimator: Any, sources: FeatureSet, seed: int, X_target: Any = None, pool_labels: Any = None, budget: int = 0
) -> Any:
    """Fit a new copy of the method. This is the only door by which anything reaches it."""
    offered = {"corpus": sources.column("corpus"), "speaker": sources.column("person"), "tuned_on": tuned_on(sources)}
    if "gender" in sources.clips:
        offered["gender"] = sources.clips["gender"].fillna("unknown").to_numpy(dtype=str)
    side: dict[str, Any] = {} if X_target is None else {"X_target": X_target.copy()}
    if pool_labels is not None:
        side |= {"annotate": Annotator(pool_labels, budget), "budget": budget}
    # A copy, because a method may scale its input in place.
    return fit_with(seeded(estimator, seed), sources.X.copy(), sources.y, **offered, **side)


def intra_test_rows(sources: FeatureSet, seed: int) -> np.ndarray:
    """Mark the source speakers who give the intra-corpus score. A source needs three speakers to give one."""
    rng = np.random.default_rng([seed, 1])
    speaker, corpus = sources.column("person"), sources.column("corpus")
    seen = tuned_on(sources) | heard_unlabelled(sources)
    return hold_out_speakers(sources.y, speaker, corpus, INTRA_TEST_SHARE, rng, spare=2, barred=seen)


def _intra_uar(trial: Trial, X_target: Any = None, pool_labels: Any = None) -> float:
    """Run the whole method again without some source speakers, and average its UAR on them over corpora."""
    if not trial.measure_gap or not (held := intra_test_rows(trial.sources, trial.seed)).any():
        return np.nan
    fitted = trial.fit(trial.sources.take(~held), X_target, pool_labels)
    tested = trial.sources.take(held)
    corpus = tested.column("corpus")
    predicted = np.asarray(predict_sources(fitted, tested.X, corpus))
    return float(np.mean([uar(tested.y[corpus == name], predicted[corpus == name]) for name in tested.corpora]))


def labelling_halves(target: FeatureSet, seed: int, budget: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Split a target by speaker into a pool to label and clips to test, and then the other way round.

    Every clip is so tested once, which keeps comparisons with other methods paired.
    """
    name, rng = target.corpora[0], np.random.default_rng([seed, 2])
    half = hold_out_speakers(target.y, target.column("person"), np.zeros(len(target)), 0.5, rng)
    if not half.any():
        raise SercompError(f"Labelling needs two speakers in {name}: one to label and one to test.")
    recordings, halves = target.column("copy_group" if "copy_group" in target.clips else "fingerprint"), []
    for tested in (half, ~half):
        pool = rng.permutation(np.flatnonzero(~np.isin(recordings, recordings[tested])))
        if budget > len(pool):
            raise SercompError(
                f"The budget of {budget} labels is larger than the pool: half of the speakers of {name} "
                f"have {len(pool)} clips. Lower the budget."
            )
        halves.append((pool, np.flatnonzero(tested)))
    return halves
