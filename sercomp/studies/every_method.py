"""Every named method at its defaults, with five seeds, on layer 6 of Whisper-small and the complete corpora, in each
scenario. Labelled methods get 100 labels. The generalization gap is measured for the paper's four rows; the interval
of its change adds the seeds' spread on the source speakers to the paired interval on the targets.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from sercomp.corpora.locate import read_corpus
from sercomp.evaluation.protocol import CONTROL, evaluate
from sercomp.evaluation.results import MEAN, Evaluation
from sercomp.evaluation.scenarios import SCENARIOS
from sercomp.methods.registry import METHODS
from sercomp.studies import _selection
from sercomp.studies._runs import by_scenario, joined
from sercomp.studies._selection import compare_selections, only

PROPOSED = "generalization-ga"


def _every_method(scenario: str) -> Evaluation:
    rest = [name for name in METHODS if name not in (*_selection.METHODS, CONTROL, "dann")]
    return joined(
        [
            only(compare_selections(scenario), "method", [*_selection.METHODS, CONTROL]),
            evaluate(scenario=scenario, methods="dann"),
            only(evaluate(scenario=scenario, methods=rest, measure_gap=False), "method", rest),
        ]
    )


def _gap_changes(evaluation: Evaluation) -> pd.DataFrame:
    """The proposed method's gap minus that of each of the paper's baselines."""
    at_home, rows = evaluation.results.pivot_table("intra_uar", "seed", "method"), []
    for baseline in ("full", "standard-ga", "dann"):
        away = only(evaluation, "method", [PROPOSED, baseline]).compare(baseline).iloc[-1]
        home = at_home[PROPOSED] - at_home[baseline]
        change = home.mean() - away["difference"]
        reach = np.hypot(stats.t.ppf(0.975, len(home) - 1) * home.sem(), away["high"] - away["difference"])
        rows.append({"baseline": baseline, "difference": change, "low": change - reach, "high": change + reach})
    return pd.DataFrame(rows).assign(target=MEAN, method=PROPOSED, access="none")


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    read_corpus("urdu")  # Without it the scenario would run on five corpora and replace a table of six.
    evaluations = {name: _every_method(name) for name in ("leave-one-out", "cross-language")}
    for name in ("cross-condition", "cross-studio"):
        targets = [target for transfer in SCENARIOS[name] for target in transfer.targets]
        evaluations[name] = only(evaluations["leave-one-out"], "target", targets)
    yield "every-method", by_scenario({name: run.summary() for name, run in evaluations.items()})
    paired = {name: pd.concat([run.compare("full"), run.compare(PROPOSED)]) for name, run in evaluations.items()}
    yield "every-method-paired", by_scenario(paired).query("target == @MEAN")
    yield "every-method-gap", by_scenario({name: _gap_changes(run) for name, run in evaluations.items()})
