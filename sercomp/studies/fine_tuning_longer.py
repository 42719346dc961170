"""Whisper-base cut to layer 3, from the English corpora to EmoDB, nEMO and URDU: frozen, fine-tuned, and fine-tuned
with augmentation. One fine-tuning seed, and 150 steps at a peak rate of 0.00005: longer and gentler than in the study
fine-tuning, because that one lowered the score on the sources' own reserved speakers. Training clips, crops and sounds
are as there. The SVM is trained and tested on a fixed random sample of 75 benchmark clips of each emotion in each
corpus. The paper's search runs on the augmented encoder's features with five seeds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import joblib
import pandas as pd

from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.scenarios import ENGLISH, Transfer
from sercomp.features.featureset import FeatureSet
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.studies._runs import joined, sample
from sercomp.studies.fine_tuning import features_of, stored_clips

ENCODER = "openai/whisper-base"
PLAN = TrainingPlan(steps=150, learning_rate=5e-5, check_every=30, stopping_clips=80)
#: Of each emotion in each corpus. Extracting features for every encoder would otherwise cost as much as training.
SCORED_CLIPS = 75
TRANSFER = Transfer(ENGLISH, ("emodb", "nemo", "urdu"))


def against_frozen(
    frozen: FeatureSet, augmented: FeatureSet, others: Mapping[str, FeatureSet]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores and paired leads of each encoder, and of the paper's search on the augmented one."""
    # The frozen encoder takes the tuned ones' marks, so that all are scored on the same source speakers.
    frozen = replace(frozen, clips=frozen.clips[["corpus", "id"]].merge(augmented.clips, how="left"))
    runs = [evaluate(*TRANSFER, {name: "full"}, features=own) for name, own in {"frozen": frozen, **others}.items()]
    searched = evaluate(*TRANSFER, {"augmented": "full", "generalization-ga": "generalization-ga"}, features=augmented)
    evaluation = joined([*runs, searched])
    paired = pd.concat([evaluation.compare(name) for name in ("frozen", "augmented")])
    return evaluation.summary().assign(seeds=1), paired.drop(columns="verdict").assign(seeds=1)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    stored = sample(stored_clips(benchmark_only=True), SCORED_CLIPS)
    jobs = [(TRANSFER, "augmented"), (TRANSFER, "fine-tuned"), (None, "frozen")]
    augmented, tuned, frozen = joblib.Parallel(-1)(
        joblib.delayed(features_of)(stored, *job, ENCODER, PLAN) for job in jobs
    )
    summary, paired = against_frozen(frozen, augmented, {"fine-tuned": tuned})
    yield "fine-tuning-longer", summary
    yield "fine-tuning-longer-paired", paired
