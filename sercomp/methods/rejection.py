"""The reject option (Sridhar and Busso 2019): answer only when the classifier is confident enough."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import has_fit_parameter

from sercomp.errors import SercompError, unknown_name
from sercomp.methods.base import checked_clips, checked_sources
from sercomp.methods.contract import fit_with, steps_of
from sercomp.methods.soft_network import SoftLabelNetwork
from sercomp.methods.splits import PerClip, as_groups, hold_out_speakers

CRITERIA = ("top", "margin")
RULES = ("sgr", "f1")
POSTER_DELTA = 1e-4


def confidence_of(probabilities: np.ndarray, criterion: str = "top") -> np.ndarray:
    """Each clip's highest probability (``top``), or its lead over the second highest (``margin``)."""
    if criterion not in CRITERIA:
        raise unknown_name("criterion", criterion, CRITERIA)
    ranked = np.sort(np.asarray(probabilities, float), axis=1)
    return ranked[:, -1] if criterion == "top" else ranked[:, -1] - ranked[:, -2]


@dataclass(frozen=True)
class Threshold:
    """The least confidence to accept, with the coverage and risk that it had on the calibration clips.

    ``bound`` is SGR's upper bound on the risk. It holds only for clips that are exchangeable with the calibration
    clips, so never on another corpus. When the risk is unattainable, ``value`` is infinite and nothing is
    accepted; ``bound`` is then the lowest one that was found.
    """

    value: float
    coverage: float
    risk: float
    bound: float = np.nan

    @property
    def attainable(self) -> bool:
        return bool(np.isfinite(self.value))

    def accepts(self, confidence: np.ndarray) -> np.ndarray:
        return np.asarray(confidence) >= self.value

    def __str__(self) -> str:
        if not self.attainable:
            return f"unattainable: no threshold reaches this risk; the lowest bound found was {self.bound:.1%}"
        bound = "" if np.isnan(self.bound) else f" (bound {self.bound:.1%})"
        return (
            f"a confidence of {self.value:.3f} or more accepts {self.coverage:.1%} of the calibration clips, "
            f"with {self.risk:.1%} errors{bound}"
        )


def risk_bound(errors: int, accepted: int, delta: float) -> float:
    """The highest error rate under which so few errors still have probability ``delta`` (Clopper and Pearson)."""
    return 1.0 if errors == accepted else float(special.betainccinv(errors + 1, accepted - errors, delta))


def sgr_threshold(confidence: np.ndarray, wrong: np.ndarray, risk: float, delta: float = POSTER_DELTA) -> Threshold:
    """Selection with guaranteed risk: bisect for the lowest threshold whose risk bound is under ``risk``.

    Args:
        confidence: One value for each calibration clip. The classifier must not have trained on them.
        wrong: Whether the classifier got each of them wrong.
        risk: The highest share of errors to allow among accepted clips.
        delta: The chance to allow that the calibration clips mislead.
    """
    _require_shares(risk=risk, delta=delta)
    confidence = _checked(confidence, wrong)
    order = np.argsort(confidence)
    ranked, errors_from = confidence[order], np.cumsum(np.asarray(wrong, bool)[order][::-1])[::-1]
    n_clips = len(ranked)
    n_steps = max(int(np.ceil(np.log2(n_clips))), 1)
    low, high, found, lowest_bound = 0, n_clips, None, 1.0
    for _ in range(n_steps):
        if low == high:
            break
        middle = (low + high) // 2
        # A threshold accepts every clip that ties with it, so they must all be counted.
        first = int(np.searchsorted(ranked, ranked[middle]))
        accepted, errors = n_clips - first, int(errors_from[first])
        bound = risk_bound(errors, accepted, delta / n_steps)
        if bound < risk:
            high, found = middle, Threshold(float(ranked[first]), accepted / n_clips, errors / accepted, bound)
        else:
            low, lowest_bound = middle + 1, min(lowest_bound, bound)
    return found or Threshold(np.inf, 0.0, np.nan, lowest_bound)


class CoverageCurve(NamedTuple):
    """What each distinct threshold gives, from the strictest to the one that accepts every clip."""

    threshold: np.ndarray
    coverage: np.ndarray
    risk: np.ndarray
    macro_f1: np.ndarray


def coverage_curve(confidence: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> CoverageCurve:
    """Score all thresholds in one pass. A class that is wholly rejected has an F1 of 0, so dropping it never pays."""
    confidence = _checked(confidence, true, predicted)
    order = np.argsort(-confidence)
    ranked, classes = confidence[order], np.unique(true)
    real, said = (np.asarray(labels)[order, None] == classes for labels in (true, predicted))
    last_of_tie = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    hits, n_real, n_said = (marks.cumsum(axis=0)[last_of_tie] for marks in (real & said, real, said))
    accepted, f1 = last_of_tie + 1, 2 * hits / np.maximum(n_real + n_said, 1)
    return CoverageCurve(ranked[last_of_tie], accepted / len(ranked), 1 - hits.sum(axis=1) / accepted, f1.mean(axis=1))


def f1_threshold(confidence: np.ndarray, true: np.ndarray, predicted: np.ndarray, coverage: float = 0.75) -> Threshold:
    """The threshold with the best macro-F1 among those that accept at least ``coverage`` of the clips."""
    _require_shares(coverage=coverage)
    curve = coverage_curve(confidence, true, predicted)
    scores = np.where(curve.coverage >= coverage, curve.macro_f1, -1)
    best = np.flatnonzero(scores == scores.max())[-1]
    return Threshold(float(curve.threshold[best]), float(curve.coverage[best]), float(curve.risk[best]))


def _checked(confidence: np.ndarray, *others: np.ndarray) -> np.ndarray:
    confidence = np.asarray(confidence, float)
    if confidence.ndim != 1 or not len(confidence) or any(np.shape(other) != confidence.shape for other in others):
        raise SercompError("A threshold needs at least one clip, and one confidence and one outcome for each clip.")
    if not np.isfinite(confidence).all():
        raise SercompError("Some confidences are not finite numbers. Check the classifier's probabilities.")
    return confidence


def _require_shares(**shares: float) -> None:
    for name, share in shares.items():
        if not 0 < share < 1:
            raise SercompError(f"The {name} must lie between 0 and 1, not {share}.")


@dataclass(eq=False, repr=False)
class RejectOption(ClassifierMixin, BaseEstimator):
    """Give any classifier with ``predict_proba`` a threshold below which it abstains.

    The threshold is set on held-out source speakers. The classifier is not refitted on them afterwards, because
    a threshold speaks only for the classifier that it was measured on. `predict` answers every clip;
    `accepts` and `predict_or_abstain` apply the threshold.

    Args:
        estimator: The classifier or pipeline.
        criterion: ``top`` or ``margin``; see `confidence_of`.
        rule: ``f1`` takes the best macro-F1 that keeps ``coverage``; ``sgr`` bounds ``risk`` with chance ``1 - delta``.
        calibration_share: The share of each corpus's speakers that sets the threshold.
        random_state: Seeds the choice of those speakers.

    Attributes:
        threshold_: A `Threshold`. With ``sgr`` it may be unattainable, and then every clip is rejected.
        calibration_rows_: The rows that `fit` held out to set it.
    """

    estimator: Any
    criterion: str = "top"
    rule: str = "f1"
    coverage: float = 0.75
    risk: float = 0.2
    delta: float = POSTER_DELTA
    calibration_share: float = 0.25
    random_state: int | None = 0

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        corpus: PerClip = None,
        speaker: PerClip = None,
        tuned_on: PerClip = None,
        votes: PerClip = None,
    ) -> Self:
        """Train and calibrate. ``votes`` are soft labels: listeners' counts, a column for each sorted class."""
        self._check_settings(soft=votes is not None)
        X, codes = checked_sources(self, X, y, "numeric")
        y, corpus = self.classes_[codes], as_groups(corpus, len(X))
        speaker = np.arange(len(y)) if speaker is None else np.asarray(speaker)
        rng = np.random.default_rng(self.random_state)
        held = hold_out_speakers(y, speaker, corpus, self.calibration_share, rng, barred=tuned_on)
        if not held.any():
            raise SercompError("The reject option needs a source with two speakers: one to train and one to calibrate.")
        if len(lost := np.setdiff1d(self.classes_, y[~held])):
            raise SercompError(f"Only the calibration speakers have the class {lost[0]}. Add speakers who have it.")
        side = {"corpus": corpus, "speaker": speaker, "tuned_on": tuned_on, "votes": votes}
        offered = {name: np.asarray(values)[~held] for name, values in side.items() if values is not None}
        self.estimator_ = fit_with(clone(self.estimator), X[~held], y[~held], **offered)
        self.calibration_rows_ = np.flatnonzero(held)
        return self.calibrate(X[held], y[held])

    def _check_settings(self, soft: bool) -> None:
        for kind, name, known in (("criterion", self.criterion, CRITERIA), ("rule", self.rule, RULES)):
            if name not in known:
                raise unknown_name(kind, name, known)
        _require_shares(
            coverage=self.coverage, risk=self.risk, delta=self.delta, calibration_share=self.calibration_share
        )
        name = type(self.estimator).__name__
        if not hasattr(self.estimator, "predict_proba"):
            raise SercompError(f"{name} gives no probabilities. Wrap it in CalibratedClassifierCV.")
        if soft and not any(has_fit_parameter(step, "votes") for step in steps_of(self.estimator)):
            raise SercompError(f"{name} cannot learn from votes. Leave them out, or use SoftLabelNetwork.")

    def calibrate(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Set the threshold anew on labelled clips that took no part in training."""
        self._check_settings(soft=False)
        confidence, predicted = self.confidence(X), self.predict(X)
        if self.rule == "sgr":
            self.threshold_ = sgr_threshold(confidence, predicted != y, self.risk, self.delta)
        else:
            self.threshold_ = f1_threshold(confidence, y, predicted, self.coverage)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = checked_clips(self, X)
        return self.estimator_.predict_proba(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def confidence(self, X: np.ndarray) -> np.ndarray:
        return confidence_of(self.predict_proba(X), self.criterion)

    def accepts(self, X: np.ndarray) -> np.ndarray:
        confidence = self.confidence(X)
        return self.threshold_.accepts(confidence)

    def predict_or_abstain(self, X: np.ndarray) -> np.ndarray:
        """The class of each accepted clip, and None for each rejected one."""
        answers = self.predict(X).astype(object)
        answers[~self.accepts(X)] = None
        return answers


def reject_option() -> RejectOption:
    """The poster's network with a threshold tuned for F1."""
    return RejectOption(SoftLabelNetwork())
