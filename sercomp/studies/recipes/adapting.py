"""What adapting does to batches that are small or unevenly mixed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.metrics import uar
from sercomp.evaluation.results import MEAN
from sercomp.evaluation.scenarios import ACTED, Transfer
from sercomp.features.featureset import FeatureSet
from sercomp.methods.self_training.estimator import SelfTrainedSVM
from sercomp.studies.recipes import ADAPTED, EVEN, PLAIN
from sercomp.studies.runner import CORPORA, Study, shuffled
from sercomp.studies.tables import Tables, stacked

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


def draw_batch(target: FeatureSet, sizes: int | tuple[int, ...], rng: np.random.Generator) -> FeatureSet:
    if isinstance(sizes, int):
        return target.take(rng.permutation(len(target))[:sizes])
    pools = (np.flatnonzero(target.y == name) for name in FOUR_EMOTIONS)
    return target.take(np.concatenate([rng.permutation(rows)[:n] for rows, n in zip(pools, sizes, strict=True)]))


def _changes(model: SelfTrainedSVM, target: FeatureSet, seed: int, draws: int) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(seed)
    for name, sizes in BATCHES.items():
        for batch in (shuffled(draw_batch(target, sizes, rng), seed) for _ in range(draws)):
            before, after = model.unadapted_.predict(batch.X), model.adapt(batch.X).predict(batch.X)
            yield {
                "batch": name,
                "declined": bool(model.note_),
                "difference": uar(batch.y, after) - uar(batch.y, before),
                "accuracy_change": np.mean(after == batch.y) - np.mean(before == batch.y),
            }


def _batch_changes(study: Study, draws: int = 4, features: FeatureSet | None = None) -> pd.DataFrame:
    """A row for each target, kind of batch and method, and for the mean over targets."""
    batches = pd.concat(
        pd.DataFrame(_changes(model, target, seed, draws)).assign(target=name, method=method)
        for sources, target in study.transfers(features)
        for (name, method, seed), model in study.evaluate(
            transfers=[(sources, target)], keep_models=True
        ).models.items()
    ).assign(access="unlabelled", baseline=PLAIN)
    keys = ["target", "batch", "method", "access", "baseline"]
    grouped = pd.concat([batches, batches.assign(target=MEAN)]).groupby(keys, sort=False)
    table, reach = grouped.mean(), 1.96 * grouped["difference"].sem()
    ends = {"low": table["difference"] - reach, "high": table["difference"] + reach}
    return table.assign(**ends, worst=grouped["difference"].min()).reset_index()


def _elsewhere(study: Study) -> Tables:
    tables = {"Whisper-medium": _batch_changes(replace(study, encoder="openai/whisper-medium"))}
    for source in ACTED:
        alone = replace(study, scenario=[Transfer((source,), (name,)) for name in CORPORA if name != source])
        tables[f"{source} alone"] = _batch_changes(alone, 2, study.features)
    yield study.name, stacked(tables, "setting").drop(columns=["method", "baseline"]).round(4)


ADAPTING = Study(
    "adapting",
    """What recommended-adapted and self-training do to batches that are small or unevenly mixed, leaving one corpus
    out. Each of five seeds draws four batches of each kind from each target, and a method hears only that batch. The
    changes are against recommended on the same clips, and UAR is over the emotions that a batch has. Intervals are
    over the batches.""",
    lambda study: [(study.name, _batch_changes(study))],
    methods=(ADAPTED, EVEN),
)
ELSEWHERE = Study(
    "adapting-elsewhere",
    """The batches of the study adapting, in other settings: leaving one corpus out on layer 12 of Whisper-medium, and
    from each single acted source to every other corpus on Whisper-small. The recipe was fixed before it was scored in
    either, except that it declines sources with under four speakers. Each of five seeds draws four batches of each
    kind for the first, and two for the second. Intervals are over the batches.""",
    _elsewhere,
    methods=[ADAPTED],
)
