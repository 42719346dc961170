"""The paper's comparison of selection methods in each scenario, and every other method beside it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from sercomp.evaluation.protocol import CONTROL
from sercomp.evaluation.results import MEAN, Evaluation
from sercomp.methods.registry import METHODS
from sercomp.studies.runner import RECORDED_SCENARIOS, Study, benchmark_clips
from sercomp.studies.tables import Tables, by_scenario, means

PROPOSED = "generalization-ga"
SELECTIONS = ("full", "standard-ga", PROPOSED, "generalization-ga-strict", "generalization-pso")


def _selection_tables(name: str, evaluation: Evaluation) -> Tables:
    """The summary, and each method paired with all features, with standard selection and with its own control."""
    yield name, evaluation.summary()
    pairs = [evaluation.where(method=list(SELECTIONS)).compare(baseline) for baseline in SELECTIONS[:2]]
    for method in SELECTIONS[1:]:
        control = CONTROL if method == PROPOSED else f"{CONTROL}:{method}"
        pairs.append(evaluation.where(method=[method, control]).compare(control).assign(baseline=CONTROL))
    yield f"{name}-paired", pd.concat(pairs)


def _leave_one_out(study: Study) -> Tables:
    yield from _selection_tables(study.name, evaluation := study.evaluate())
    benchmark = benchmark_clips(study.features).clips[["corpus", "id"]].rename(columns={"corpus": "target"})
    summary = replace(evaluation, predictions=evaluation.predictions.merge(benchmark)).summary()
    yield "leave-one-out-benchmark", summary.drop(columns=["macro_f1", "intra_uar", "gap", "n_features"])


def _gap_changes(evaluation: Evaluation) -> pd.DataFrame:
    """The proposed method's gap minus that of each of the paper's baselines."""
    at_home, rows = evaluation.results.pivot_table("intra_uar", "seed", "method"), []
    for baseline in ("full", "standard-ga", "dann"):
        away = evaluation.where(method=[PROPOSED, baseline]).compare(baseline).iloc[-1]
        home = at_home[PROPOSED] - at_home[baseline]
        change = home.mean() - away["difference"]
        reach = np.hypot(stats.t.ppf(0.975, len(home) - 1) * home.sem(), away["high"] - away["difference"])
        rows.append({"baseline": baseline, "difference": change, "low": change - reach, "high": change + reach})
    return pd.DataFrame(rows).assign(target=MEAN, method=PROPOSED, access="none")


def _every_method(study: Study) -> Tables:
    with_gap, runs = [*SELECTIONS, "dann", CONTROL], {}
    rest = [name for name in study.methods if name not in with_gap]
    for name, own in (("leave-one-out", study), ("cross-language", replace(study, scenario=CROSS_LANGUAGE.scenario))):
        measured = own.evaluate(with_gap, measure_gap=True).where(method=with_gap)
        runs[name] = Evaluation.join([measured, own.evaluate(rest).where(method=rest)])
    for name in ("cross-condition", "cross-studio"):
        runs[name] = runs["leave-one-out"].where(target=[target for _, (target,) in RECORDED_SCENARIOS[name]])
    yield "every-method", by_scenario(runs, Evaluation.summary)
    yield "every-method-paired", means(by_scenario(runs, lambda run: pd.concat(map(run.compare, ("full", PROPOSED)))))
    yield "every-method-gap", by_scenario(runs, _gap_changes)


LEAVE_ONE_OUT = Study(
    "leave-one-out",
    """Each selection method at its defaults, with five seeds, on layer 6 of Whisper-small: every corpus in turn is the
    target of the other acted corpora, all complete. The cross-studio and cross-condition scenarios are rows of this
    one.""",
    _leave_one_out,
    methods=SELECTIONS,
    measure_gap=True,
)
CROSS_LANGUAGE = Study(
    "cross-language",
    """Each selection method at its defaults, with five seeds, on layer 6 of Whisper-small: from the English corpora to
    EmoDB and nEMO, and from those two to the English corpora, all complete.""",
    lambda study: _selection_tables(study.name, study.evaluate()),
    methods=SELECTIONS,
    scenario=RECORDED_SCENARIOS["cross-language"],
    measure_gap=True,
)
EVERY_METHOD = Study(
    "every-method",
    """Every named method at its defaults, with five seeds, on layer 6 of Whisper-small and the complete corpora, in
    each scenario. Labelled methods get 100 labels. The generalization gap is measured for the paper's four rows; the
    interval of its change adds the seeds' spread on the source speakers to the paired interval on the targets.""",
    _every_method,
    methods=tuple(METHODS),
)
