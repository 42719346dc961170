"""Whether a trained model's confidence can be believed on a new corpus."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sercomp.evaluation.results import MEAN
from sercomp.evaluation.statistics import FEWEST_SPEAKERS
from sercomp.features.featureset import FeatureSet
from sercomp.methods.linear.calibration import calibration_error, reliability
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.registry import make_method
from sercomp.model.model import Model
from sercomp.model.training import UNSEEN_CORPORA, UNSEEN_SPEAKERS, Calibrator, train
from sercomp.studies.runner import Study
from sercomp.studies.tables import Tables

UNCALIBRATED = "uncalibrated"
_RESAMPLES = 500


def with_temperature(model: Model, temperature: float) -> Model:
    return replace(model, head=replace(model.head, temperature=temperature))


def reliability_of(answers: pd.DataFrame, target: FeatureSet) -> pd.DataFrame:
    """The bins of a reliability diagram for a model's answers on a labelled corpus."""
    return reliability(*_outcomes(answers, target), balanced_weights(target.y))


def calibration_of(answers: pd.DataFrame, target: FeatureSet) -> dict[str, float]:
    """The ECE with its 95% interval, and the mean confidence beside the UAR that it should equal."""
    (confidence, right), weights = _outcomes(answers, target), balanced_weights(target.y)
    names, speaker = np.unique(target.column("person"), return_inverse=True)
    counts = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), _RESAMPLES)
    draws = [calibration_error(confidence, right, weights * count[speaker]) for count in counts]
    low, high = np.quantile(draws, [0.025, 0.975]) if len(names) >= FEWEST_SPEAKERS else (np.nan, np.nan)
    ece = calibration_error(confidence, right, weights)
    return {"ece": ece, "low": low, "high": high, "confidence": weights @ confidence, "uar": weights @ right}


def _outcomes(answers: pd.DataFrame, target: FeatureSet) -> tuple[np.ndarray, np.ndarray]:
    return answers["confidence"].to_numpy(), (answers["emotion"] == target.y).to_numpy()


def _tables(study: Study) -> Tables:
    rows = []
    for training, target in study.transfers():
        model, calibrator = (
            train(training),
            Calibrator("recommended", make_method("recommended")),
        )
        at_home, _ = calibrator.calibrate(model.head, training, UNSEEN_SPEAKERS)
        for (calibration, access), answers in {
            (UNCALIBRATED, "none"): with_temperature(model, 1.0).answer(target),
            (UNSEEN_SPEAKERS, "none"): with_temperature(model, at_home.temperature).answer(target),
            (UNSEEN_CORPORA, "none"): model.answer(target),
            (f"{UNSEEN_CORPORA}, adapted", "unlabelled"): model.answer(target, adapt=True),
        }.items():
            run = {"target": target.corpora[0], "calibration": calibration, "access": access}
            rows.append(run | calibration_of(answers, target))
    table = pd.DataFrame(rows)
    means = table.groupby(["calibration", "access"], sort=False, as_index=False)[["ece", "confidence", "uar"]].mean()
    yield "calibration", pd.concat([table, means.assign(target=MEAN)])


CALIBRATION = Study(
    "calibration",
    """Calibration of trained models, leaving one corpus out. Each model is `train` with the recommended method on all
    packed clips of the other acted corpora, so neither it nor its temperature saw the target. Expected calibration
    error (ECE) has ten equal bins and weights the emotions equally; its interval resamples speakers. The temperature
    of held-out speakers pools five draws of a quarter of the speakers.""",
    _tables,
    seeds=1,
)
