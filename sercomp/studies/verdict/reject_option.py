"""How much is gained by refusing to answer, and whether a guaranteed risk holds on a new corpus."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.guards import without_duplicates
from sercomp.evaluation.selective import SelectiveScores
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.featureset import FeatureSet
from sercomp.methods.contract import seeded
from sercomp.methods.rejection import CRITERIA, RejectOption, confidence_of, coverage_curve, f1_threshold, sgr_threshold
from sercomp.methods.soft_network import SoftLabelNetwork
from sercomp.studies.runner import CORPORA, Study
from sercomp.studies.tables import Tables, stacked

FIVE_EMOTIONS = (*FOUR_EMOTIONS, "disgusted")
COVERAGES = tuple(np.arange(20, 1, -1) / 20)
RISKS = (0.02, 0.1, 0.15, 0.2, 0.3)
#: The ``role`` of answers on the source's own speakers. Any other role is the name of another corpus.
CALIBRATION, HOME = "calibration", "new source speakers"


def as_heard(features: FeatureSet, emotions: Sequence[str] = FIVE_EMOTIONS) -> FeatureSet:
    """Label clips by their listeners' plurality, and keep those where one of ``emotions`` won outright."""
    votes = features.clips.filter(like="votes_")
    winner = votes.fillna(0).idxmax(axis=1).str.removeprefix("votes_")
    outright = votes.eq(votes.max(axis=1), axis=0).sum(axis=1) == 1
    relabelled = replace(features, clips=features.clips.assign(emotion=winner))
    return without_duplicates(relabelled.take(outright & winner.isin(emotions)))


def answer_folds(
    source: FeatureSet,
    folds: int = FEWEST_SEEDS,
    soft: bool = False,
    elsewhere: Sequence[FeatureSet] = (),
    classifier: Any = None,
) -> pd.DataFrame:
    """Answers and confidences, in the first ``folds`` of five, on calibration speakers, test speakers and others."""
    method = RejectOption(SoftLabelNetwork() if classifier is None else classifier, calibration_share=1 / 3)
    splits = GroupKFold(FEWEST_SEEDS, shuffle=True, random_state=0).split(source.X, groups=source.column("person"))
    tables = []
    for seed, (rest, tested) in zip(range(folds), splits, strict=False):
        known = source.take(rest)
        votes = known.clips[[f"votes_{emotion}" for emotion in np.unique(known.y)]].to_numpy() if soft else None
        model = seeded(method, seed).fit(known.X, known.y, known.column("corpus"), known.column("person"), votes=votes)
        roles = {CALIBRATION: known.take(model.calibration_rows_), HOME: source.take(tested)}
        for role, part in (roles | {other.corpora[0]: other for other in elsewhere}).items():
            probabilities = model.predict_proba(part.X)
            tables.append(
                part.clips.filter(regex="^(emotion|votes_.*)$").assign(
                    speaker=part.column("person"),
                    role=role,
                    seed=seed,
                    predicted=model.classes_[probabilities.argmax(axis=1)],
                    **{criterion: confidence_of(probabilities, criterion) for criterion in CRITERIA},
                )
            )
    return pd.concat(tables, ignore_index=True)


def _most_confident(tested: pd.DataFrame, criterion: str, coverage: float) -> np.ndarray:
    """Mark that share of each fold's answers."""
    return (tested.groupby("seed")[criterion].rank(ascending=False, pct=True) <= coverage).to_numpy()


def _row(value: str, interval: tuple[float, float, float], **labels: Any) -> dict[str, Any]:
    return labels | {"access": "none"} | dict(zip((value, "low", "high"), interval, strict=True))


def coverage_curves(answers: pd.DataFrame, coverages: Sequence[float] = COVERAGES) -> pd.DataFrame:
    """Risk, macro-F1 and its relative gain on new source speakers, by both criteria and by random rejection."""
    tested = answers[answers["role"] == HOME]
    tested = tested.assign(random=np.random.default_rng(0).random(len(tested)))
    scores = SelectiveScores(tested)
    measures = {"risk": scores.risk, "macro_f1": scores.macro_f1, "f1_gain": scores.f1_gain}
    rows = []
    for criterion in (*CRITERIA, "random"):
        for coverage in coverages:
            accepted = _most_confident(tested, criterion, coverage)
            rows += [
                _row("value", measure(accepted), criterion=criterion, coverage=coverage, measure=name)
                for name, measure in measures.items()
            ]
    return pd.DataFrame(rows)


def listener_agreement(answers: pd.DataFrame) -> pd.DataFrame:
    """Fleiss' kappa of accepted and rejected clips under the ``top`` criterion, and the interval of the difference."""
    tested = answers[answers["role"] == HOME]
    scores, rows = SelectiveScores(tested), []
    for coverage in (0.75, 0.5, 0.25):
        accepted = _most_confident(tested, "top", coverage)
        kappas = {"accepted": scores.kappa(accepted)[0], "rejected": scores.kappa(~accepted)[0]}
        rows.append(_row("difference", scores.kappa_lead(accepted), coverage=coverage, **kappas))
    return pd.DataFrame(rows)


def operating_points(answers: pd.DataFrame, risks: Sequence[float] = RISKS, criterion: str = "top") -> pd.DataFrame:
    """Set each fold's threshold on its calibration speakers, by F1 and by SGR, and apply it to everyone else."""
    calibration, rows = answers[answers["role"] == CALIBRATION].groupby("seed"), []
    rules = {("f1", np.nan): [f1_threshold(c[criterion], c["emotion"], c["predicted"]) for _, c in calibration]}
    for risk in risks:
        rules["sgr", risk] = [sgr_threshold(c[criterion], c["emotion"] != c["predicted"], risk) for _, c in calibration]
    for role, tested in answers[answers["role"] != CALIBRATION].groupby("role", sort=False):
        scores, wrong = SelectiveScores(tested), tested["emotion"] != tested["predicted"]
        for (rule, risk), thresholds in rules.items():
            accepted = tested[criterion] >= np.array([threshold.value for threshold in thresholds])[tested["seed"]]
            counts = {
                "folds": len(thresholds),
                "attained": sum(threshold.attainable for threshold in thresholds),
                "exceeded": (wrong[accepted].groupby(tested["seed"][accepted]).mean() > risk).sum(),
            }
            outcome = {"coverage": accepted.mean(), "macro_f1": scores.macro_f1(accepted)[0]}
            rows.append(_row("risk", scores.risk(accepted), target=role, rule=rule, asked=risk, **counts, **outcome))
    return pd.DataFrame(rows)


def simulate_guarantee(
    repeats: int = 2000, n_clips: int = 1000, risks: Sequence[float] = (0.04, 0.1, 0.2), delta: float = 0.05
) -> pd.DataFrame:
    """How often SGR's true risk exceeds the one asked for, beside a threshold that trusts the calibration error.

    Confidence is uniform, and a clip is wrong with probability ``0.05 + 0.5 (1 - confidence)``. So a threshold ``t``
    has the true risk ``0.05 + 0.25 (1 - t)``, and no threshold has less than 0.05.
    """
    rng, rows = np.random.default_rng(0), []
    for _ in range(repeats):
        confidence = rng.random(n_clips)
        wrong = rng.random(n_clips) < 0.05 + 0.5 * (1 - confidence)
        curve = coverage_curve(confidence, np.zeros(n_clips, bool), wrong)
        for risk in risks:
            trusting = curve.threshold[curve.risk <= risk].min(initial=np.inf)
            for rule, value in (("sgr", sgr_threshold(confidence, wrong, risk, delta).value), ("trusting", trusting)):
                rows.append((risk, rule, value > 1, value <= 1 and 0.05 + 0.25 * (1 - value) > risk, max(1 - value, 0)))
    table = pd.DataFrame(rows, columns=["asked", "rule", "unattainable", "exceeded", "coverage"])
    return table.groupby(["asked", "rule"], as_index=False).mean().assign(delta=delta, repeats=repeats)


def _on_whisper(study: Study) -> Tables:
    cremad, ravdess = (study.load(name, emotions=None) for name in ("cremad", "ravdess"))
    heard, acted = as_heard(cremad), without_duplicates(cremad.where(emotion=FIVE_EMOTIONS))
    voted = {f"five classes, {kind}": answer_folds(heard, study.seeds, kind == "soft") for kind in ("hard", "soft")}
    voted["five classes, acted"] = answer_folds(acted, study.seeds)
    runs = voted | {"eight classes, acted": answer_folds(ravdess, study.seeds)}
    yield "reject-curves", stacked({task: coverage_curves(answers) for task, answers in runs.items()}, "task")
    yield "reject-thresholds", stacked({task: operating_points(answers) for task, answers in runs.items()}, "task")
    yield "reject-agreement", stacked({task: listener_agreement(answers) for task, answers in voted.items()}, "task")

    points = {}
    for names in (["cremad"], ["emodb", "nemo"]):
        others = [study.load(name, benchmark_only=True) for name in CORPORA if name not in names]
        answers = answer_folds(without_duplicates(study.load(names)), study.seeds, elsewhere=others)
        points["+".join(names)] = operating_points(answers)
    yield "reject-guarantee", stacked(points, "sources")


def _on_compare(study: Study) -> Tables:
    tables = []
    for name, encoder in (("Whisper", study.encoder), ("ComParE", "compare")):
        heard = as_heard(study.load("cremad", encoder=encoder), FOUR_EMOTIONS)
        answers = answer_folds(heard, study.seeds, soft=True)
        tables.append(coverage_curves(answers, (1, 0.75, 0.5)).assign(features=name, clips=len(heard)))
    yield "reject-compare", pd.concat(tables)


ON_WHISPER = Study(
    "reject-option",
    """The reject option. Speakers are split into five folds, each with its own seed; a fold is tested by a network
    trained on two thirds of the other speakers and calibrated on the last third. Five classes are from CREMA-D: the
    hard label and the truth are the listeners' plurality, soft labels are their vote shares, and a third run uses the
    acted emotion. Eight classes are RAVDESS's acted emotions. The guarantee is tested on four acted emotions, on the
    benchmark clips of the other corpora. Intervals resample speakers.""",
    _on_whisper,
)
ON_COMPARE = Study(
    "reject-option-compare",
    """The reject option on ComParE features, as in the poster, beside Whisper's on the same clips: CREMA-D's benchmark
    clips, with the listeners' plurality among four emotions as the truth and their vote shares as soft labels. Five
    folds of speakers, each with its own seed. Intervals resample speakers.""",
    _on_compare,
    benchmark="both",
)
