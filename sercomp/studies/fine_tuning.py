"""Whisper-tiny cut to layer 2, tuned on benchmark clips in the three named scenarios: frozen, fine-tuned, fine-tuned
with augmentation, and with augmentation and DANN on the unlabelled targets. One fine-tuning seed; 60 steps of 16
two-second crops at a peak rate of 0.0002, all set before any run. Noises and rooms come from the folders
SERCOMP_NOISE and SERCOMP_ROOMS, or are generated; the last two fifths of each, by name, are kept out of training.
The self-tuning SVM is trained and tested on the complete corpora, and the searches run on the augmented encoder's
features with five seeds.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.results import Evaluation
from sercomp.evaluation.scenarios import ACTED, SCENARIOS, Transfer
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.features.load import read_clips
from sercomp.features.registry import open_encoder
from sercomp.folders import cache_folder
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.studies._degraded import training_augmenter
from sercomp.studies._runs import by_scenario, joined
from sercomp.tuning.finetune import finetune
from sercomp.tuning.folder import HISTORY, finished_run
from sercomp.tuning.store import SpeechStore

ENCODER = "openai/whisper-tiny"
PLAN = TrainingPlan(steps=60, learning_rate=2e-4, check_every=15, stopping_clips=80)
CROP_SECONDS = 2.0
NAMED_SCENARIOS = ("cross-language", "cross-condition", "cross-studio")
VARIANTS = ("fine-tuned", "augmented", "augmented-dann")


def tuned_folder(transfer: Transfer, variant: str, encoder: str = ENCODER, plan: TrainingPlan = PLAN) -> Path:
    """The folder of one of the study's encoders, which is fine-tuned first if the cache lacks it."""
    augmenter = None if variant == "fine-tuned" else training_augmenter()
    plan, unlabelled = (replace(plan, auxiliary="dann"), transfer.targets) if "dann" in variant else (plan, ())
    settings = repr([encoder, transfer, plan, CROP_SECONDS, augmenter and augmenter.describe()])
    folder = cache_folder() / "fine-tuning" / f"{variant}-{hashlib.sha256(settings.encode()).hexdigest()[:12]}"
    if not finished_run(folder):
        options: dict[str, Any] = {"benchmark_only": True, "crop_seconds": CROP_SECONDS}
        finetune(transfer.sources, folder, encoder, plan, augmenter=augmenter, unlabelled=unlabelled, **options)
    return folder


def stored_clips(benchmark_only: bool = False) -> FeatureSet:
    with closing(SpeechStore()) as store:
        return concatenate([store.add(read_clips(name, FOUR_EMOTIONS, benchmark_only)) for name in (*ACTED, "urdu")])


def features_of(
    stored: FeatureSet, transfer: Transfer | None, variant: str, encoder: str = ENCODER, plan: TrainingPlan = PLAN
) -> FeatureSet:
    """The features of a transfer's clips after fine-tuning for it. Without one, those of all clips, frozen."""
    folder = tuned_folder(transfer, variant, encoder, plan) if transfer else None
    with closing(SpeechStore()) as store:
        wanted = stored.where(corpus=[*transfer.sources, *transfer.targets]) if transfer else stored
        features = store.features(wanted, open_encoder(EncoderChoice(str(folder or encoder))))
    record = finished_run(folder) if folder else None
    return record.mark(features) if record else features


def _evaluate(transfer: Transfer, features: FeatureSet, methods: Mapping[str, str]) -> Evaluation:
    return evaluate(transfer.sources, transfer.targets, methods, features=features)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    stored = stored_clips()
    scenario_of = {transfer: name for name in NAMED_SCENARIOS for transfer in SCENARIOS[name]}
    jobs = [*((transfer, variant) for transfer in scenario_of for variant in VARIANTS[::-1]), (None, "frozen")]
    # A process to a core: clips are too small for torch to share one between cores well.
    features = dict(
        zip(jobs, joblib.Parallel(-1)(joblib.delayed(features_of)(stored, *job) for job in jobs), strict=True)
    )

    histories = {
        (scenario, "+".join(transfer.targets), variant): pd.read_csv(tuned_folder(transfer, variant) / HISTORY)
        for transfer, scenario in scenario_of.items()
        for variant in VARIANTS
    }
    names = ["scenario", "targets", "method"]
    yield "fine-tuning-history", pd.concat(histories, names=names).reset_index(names).round(3)

    encoders: dict[str, list[Evaluation]] = {name: [] for name in NAMED_SCENARIOS}
    selections: dict[str, list[Evaluation]] = {name: [] for name in NAMED_SCENARIOS}
    for transfer, scenario in scenario_of.items():
        tuned = features[transfer, "augmented"]
        # The frozen encoder takes the tuned ones' marks, so that all are scored on the same source speakers.
        frozen = replace(features[None, "frozen"].where(corpus=tuned.corpora), clips=tuned.clips)
        own = [_evaluate(transfer, features[transfer, variant], {variant: "full"}) for variant in VARIANTS]
        encoders[scenario] += [_evaluate(transfer, frozen, {"frozen": "full", "frozen-zscore": "corpus-zscore"}), *own]
        paper = {name: name for name in ("full", "standard-ga", "generalization-ga")}
        selections[scenario] += [_evaluate(transfer, tuned, paper), own[-1]]

    whole = {name: joined(parts) for name, parts in encoders.items()}
    # The five repeats redraw only the intra-corpus speakers, so they support no verdict on fine-tuning.
    summaries = by_scenario({name: evaluation.summary() for name, evaluation in whole.items()})
    yield "fine-tuning", summaries.assign(seeds=1)
    paired = by_scenario({name: evaluation.compare("frozen") for name, evaluation in whole.items()})
    yield "fine-tuning-paired", paired.drop(columns="verdict").assign(seeds=1)

    whole = {name: joined(parts) for name, parts in selections.items()}
    yield "fine-tuning-selection", by_scenario({name: evaluation.summary() for name, evaluation in whole.items()})
    paired = by_scenario({name: evaluation.compare("full") for name, evaluation in whole.items()})
    is_dann = paired["method"] == VARIANTS[-1]
    yield "fine-tuning-selection-paired", paired.assign(verdict=paired["verdict"].mask(is_dann, "too few seeds"))
