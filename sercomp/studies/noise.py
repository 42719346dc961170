"""Leave one corpus out, training on all clean source clips and testing on a fixed sample of 20 benchmark clips of each
emotion of the target: clean, in noise, in a room, and through a telephone band. Noises and rooms are the last two
fifths, by name, of the folders SERCOMP_NOISE and SERCOMP_ROOMS; recommended-augmented trains with the others. Speech
is degraded after the voice detector has cut it. Five seeds.
"""

from collections.abc import Iterator
from functools import partial

import joblib
import numpy as np
import pandas as pd

from sercomp.audio.augment import add_noise, one_of, reverberate, telephone
from sercomp.errors import SercompError
from sercomp.evaluation.scenarios import ACTED
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import is_benchmark, load_features
from sercomp.methods.registry import make_method
from sercomp.methods.selection.pipelines import random_subset
from sercomp.studies import _degraded as degrading
from sercomp.studies._runs import fitted_on, leads, leaving_one_out, run_table, sample, scores

SNRS_DB = (20, 10, 0)
TESTED_CLIPS = 20


def _conditions(clean: FeatureSet) -> dict[str, FeatureSet]:
    sounds = degrading.unheard_sounds()
    if not (sounds.noises and sounds.rooms):
        raise SercompError("This study needs recorded noises and rooms. Set SERCOMP_NOISE and SERCOMP_ROOMS.")

    def in_noise(snr_db: float, speech: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return add_noise(speech, one_of(sounds.noises, rng), snr_db, rng)

    degradations: dict[str, degrading.Degradation] = {
        **{f"{snr_db} dB": partial(in_noise, snr_db) for snr_db in SNRS_DB},
        "room": lambda speech, rng: reverberate(speech, one_of(sounds.rooms, rng)),
        "telephone": lambda speech, _: telephone(speech),
    }
    heard = {name: degrading.degraded(clean, how, [name, sounds.describe()]) for name, how in degradations.items()}
    return {"clean": clean} | heard


def _runs(sources: FeatureSet, shifts: FeatureSet, heard: dict[str, FeatureSet], seed: int) -> pd.DataFrame:
    selected = fitted_on(sources, make_method("generalization-ga"), seed)
    adapting = fitted_on(sources, make_method("recommended-adapted"), seed)
    augmented = degrading.with_augmented_copies(sources, shifts, seed)
    models = {
        "recommended": adapting.unadapted_,
        "generalization-ga": selected,
        "random-subset": fitted_on(sources, random_subset(selected[0].get_support().sum()), seed),
        "recommended-augmented": fitted_on(augmented, make_method("recommended"), seed),
    }
    tables = []
    for condition, target in heard.items():
        cell = {"seed": seed, "condition": condition}
        tables += [run_table(target, model.predict(target.X), name, "none", **cell) for name, model in models.items()]
        adapted = adapting.adapt(target.X).predict(target.X)
        tables.append(run_table(target, adapted, "recommended-adapted", "unlabelled", **cell))
    return pd.concat(tables)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    features = load_features([*ACTED, "urdu"])
    heard = _conditions(sample(features.take(is_benchmark(features.clips)), TESTED_CLIPS))
    shifts = degrading.augmentation_shifts()
    jobs = (
        joblib.delayed(_runs)(
            sources, shifts, {name: h.where(corpus=target.corpora) for name, h in heard.items()}, seed
        )
        for sources, target in leaving_one_out(features)
        for seed in range(FEWEST_SEEDS)
    )
    predictions = pd.concat(joblib.Parallel(-1)(jobs))
    pairs = [(method, "recommended") for method in predictions["method"].unique()[1:]]
    by_condition = predictions.groupby("condition", sort=False)
    yield "noise", pd.concat(scores(runs).assign(condition=name) for name, runs in by_condition)
    yield "noise-paired", pd.concat(leads(runs, pairs).assign(condition=name) for name, runs in by_condition)
