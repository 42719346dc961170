"""What recommended-adapted and self-training do to batches that are small or unevenly mixed, leaving one corpus out.
Each of five seeds draws four batches of each kind from each target, and a method hears only that batch. The changes are
against recommended on the same clips, and UAR is over the emotions that a batch has. Intervals are over the batches.
"""

from collections.abc import Iterable, Iterator, Mapping

import joblib
import numpy as np
import pandas as pd

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.metrics import uar
from sercomp.evaluation.results import MEAN
from sercomp.evaluation.scenarios import ACTED
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.methods.registry import make_method
from sercomp.studies._runs import fitted_on, leaving_one_out
from sercomp.studies.recipes import ADAPTED, EVEN

SINGLE_EMOTION = {f"all {name}": tuple(70 * (other == name) for other in FOUR_EMOTIONS) for name in FOUR_EMOTIONS}
#: A number of random clips, or the numbers of angry, happy, neutral and sad ones. A target gives at most what it has.
BATCHES: Mapping[str, int | tuple[int, ...]] = {
    "20 clips": 20,
    "60 clips": 60,
    "200 clips": 200,
    "half neutral": (20, 20, 60, 20),
    "80% neutral": (6, 6, 76, 7),
    **{f"none {name}": tuple(50 * (other != name) for other in FOUR_EMOTIONS) for name in FOUR_EMOTIONS},
    **SINGLE_EMOTION,
    "none neutral, large": (200, 200, 0, 200),
    "none sad, large": (200, 200, 200, 0),
}
Transfers = Iterable[tuple[FeatureSet, FeatureSet]]


def draw_batch(target: FeatureSet, sizes: int | tuple[int, ...], rng: np.random.Generator) -> FeatureSet:
    if isinstance(sizes, int):
        return target.take(rng.permutation(len(target))[:sizes])
    pools = (np.flatnonzero(target.y == name) for name in FOUR_EMOTIONS)
    return target.take(np.concatenate([rng.permutation(rows)[:n] for rows, n in zip(pools, sizes, strict=True)]))


def _changes(sources: FeatureSet, target: FeatureSet, seed: int, draws: int, methods: tuple[str, ...]) -> pd.DataFrame:
    models = {method: fitted_on(sources, make_method(method), seed) for method in methods}
    rng, rows = np.random.default_rng(seed), []
    for name, sizes in BATCHES.items():
        for batch in (draw_batch(target, sizes, rng) for _ in range(draws)):
            for method, model in models.items():
                before, after = model.unadapted_.predict(batch.X), model.adapt(batch.X).predict(batch.X)
                row = {
                    "batch": name,
                    "method": method,
                    "declined": bool(model.note_),
                    "difference": uar(batch.y, after) - uar(batch.y, before),
                    "accuracy_change": np.mean(after == batch.y) - np.mean(before == batch.y),
                }
                rows.append(row)
    return pd.DataFrame(rows).assign(target=target.corpora[0], access="unlabelled", baseline="recommended")


def batch_changes(transfers: Transfers, draws: int = 4, methods: tuple[str, ...] = (ADAPTED,)) -> pd.DataFrame:
    """A row for each target and kind of batch, and for the mean over targets."""
    seeds = range(FEWEST_SEEDS)
    jobs = (joblib.delayed(_changes)(*transfer, seed, draws, methods) for transfer in transfers for seed in seeds)
    batches = pd.concat(joblib.Parallel(-1)(jobs))
    keys = ["target", "batch", "method", "access", "baseline"]
    grouped = pd.concat([batches, batches.assign(target=MEAN)]).groupby(keys, sort=False)
    table, reach = grouped.mean(), 1.96 * grouped["difference"].sem()
    ends = {"low": table["difference"] - reach, "high": table["difference"] + reach}
    return table.assign(**ends, worst=grouped["difference"].min()).reset_index()


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    yield "adapting", batch_changes(leaving_one_out(load_features([*ACTED, "urdu"])), methods=(ADAPTED, EVEN))
