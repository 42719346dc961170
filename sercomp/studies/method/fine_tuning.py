"""Fine-tuned encoders against the frozen one, and the paper's search on their features."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.results import Evaluation
from sercomp.evaluation.scenarios import ENGLISH, SCENARIOS, Transfer
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.features.load import read_clips
from sercomp.features.registry import open_encoder
from sercomp.folders import cache_folder
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.studies.runner import CORPORA, Study, on_each_core, sample
from sercomp.studies.tables import Tables, by_scenario
from sercomp.studies.verdict.degraded import training_augmenter
from sercomp.tuning.finetune import finetune
from sercomp.tuning.folder import HISTORY, finished_run
from sercomp.tuning.store import SpeechStore

CROP_SECONDS = 2.0
#: Of each emotion in each corpus. Extracting features for every encoder would otherwise cost as much as training.
SCORED_CLIPS = 75
VARIANTS = ("fine-tuned", "augmented", "augmented-dann")
_SCENARIO_OF = {t: name for name in ("cross-language", "cross-condition", "cross-studio") for t in SCENARIOS[name]}
_TO_OTHER_LANGUAGES = Transfer(ENGLISH, ("emodb", "nemo", "urdu"))
_SEARCHED = {"augmented": "full", "generalization-ga": "generalization-ga"}


@dataclass(frozen=True, kw_only=True)
class FineTuning(Study):
    """A study that tunes its encoder by a ``plan``. Its ``methods`` run on the augmented encoder's features."""

    plan: TrainingPlan
    measure_gap: bool = True


def _tuned_folder(study: FineTuning, transfer: Transfer, variant: str) -> Path:
    """The folder of one of the study's encoders, which is fine-tuned first if the cache lacks it."""
    augmenter = None if variant == "fine-tuned" else training_augmenter()
    plan, heard = (replace(study.plan, auxiliary="dann"), transfer.targets) if "dann" in variant else (study.plan, ())
    settings = repr([study.encoder, transfer, plan, CROP_SECONDS, augmenter and augmenter.describe()])
    folder = cache_folder() / "fine-tuning" / f"{variant}-{hashlib.sha256(settings.encode()).hexdigest()[:12]}"
    if not finished_run(folder):
        options: dict[str, Any] = {"benchmark_only": True, "crop_seconds": CROP_SECONDS, "unlabelled": heard}
        finetune(transfer.sources, folder, study.encoder, plan, augmenter=augmenter, **options)
    return folder


def _stored_clips(study: Study) -> FeatureSet:
    with closing(SpeechStore()) as store:
        return concatenate([store.add(read_clips(name, FOUR_EMOTIONS, study.benchmark == "both")) for name in CORPORA])


def _features_of(study: FineTuning, stored: FeatureSet, transfer: Transfer | None, variant: str) -> FeatureSet:
    """The features of a transfer's clips after fine-tuning for it. Without one, those of all clips, frozen."""
    folder = _tuned_folder(study, transfer, variant) if transfer else None
    with closing(SpeechStore()) as store:
        wanted = stored.where(corpus=[*transfer.sources, *transfer.targets]) if transfer else stored
        features = store.features(wanted, open_encoder(EncoderChoice.of(folder or study.encoder)))
    record = finished_run(folder) if folder else None
    return record.mark(features) if record else features


def _tune(study: FineTuning, stored: FeatureSet, variants: Iterable[str]) -> dict[Transfer, dict[str, FeatureSet]]:
    """For each transfer, the features of the frozen encoder and of each variant."""
    jobs = [(transfer, variant) for transfer in study.scenario for variant in variants]
    # A process to a core: clips are too small for torch to share one between cores well.
    *tuned, frozen = on_each_core(_features_of, ((study, stored, *job) for job in (*jobs, (None, "frozen"))))
    features = {transfer: {"frozen": frozen} for transfer in study.scenario}
    for (transfer, variant), own in zip(jobs, tuned, strict=True):
        features[transfer][variant] = own
    return features


def _evaluate(
    study: Study, transfer: Transfer, features: Mapping[str, FeatureSet], name: str, methods: Any
) -> Evaluation:
    own, marked = features[name], features["augmented"]
    if name == "frozen":
        # The frozen encoder takes the tuned ones' marks, so that all are scored on the same source speakers.
        own = own.where(corpus=marked.corpora)
        own = replace(own, clips=own.clips[["corpus", "id"]].merge(marked.clips, how="left"))
    return study.evaluate(methods, replace(study, scenario=[transfer]).transfers(own))


def _in_each_scenario(study: FineTuning) -> Tables:
    tuned = _tune(study, _stored_clips(study), VARIANTS)
    histories = {
        (_SCENARIO_OF[transfer], "+".join(transfer.targets), variant): _tuned_folder(study, transfer, variant) / HISTORY
        for transfer in tuned
        for variant in VARIANTS
    }
    names = ["scenario", "targets", "method"]
    history = pd.concat(map(pd.read_csv, histories.values()), keys=list(histories), names=names)
    yield "fine-tuning-history", history.reset_index(names).round(3)

    encoders: dict[str, list[Evaluation]] = {}
    selections: dict[str, list[Evaluation]] = {}
    for transfer, features in tuned.items():
        frozen = _evaluate(study, transfer, features, "frozen", {"frozen": "full", "frozen-zscore": "corpus-zscore"})
        own = [_evaluate(study, transfer, features, variant, {variant: "full"}) for variant in VARIANTS]
        searched = _evaluate(study, transfer, features, "augmented", study.methods)
        encoders.setdefault(_SCENARIO_OF[transfer], []).extend([frozen, *own])
        selections.setdefault(_SCENARIO_OF[transfer], []).extend([searched, own[-1]])

    # The five repeats redraw only the intra-corpus speakers, so they support no verdict on fine-tuning.
    yield (
        "fine-tuning",
        by_scenario({name: Evaluation.join(runs).summary() for name, runs in encoders.items()}).assign(seeds=1),
    )
    paired = by_scenario({name: Evaluation.join(runs).compare("frozen") for name, runs in encoders.items()})
    yield "fine-tuning-paired", paired.drop(columns="verdict").assign(seeds=1)
    yield (
        "fine-tuning-selection",
        by_scenario({name: Evaluation.join(runs).summary() for name, runs in selections.items()}),
    )
    paired = by_scenario({name: Evaluation.join(runs).compare("full") for name, runs in selections.items()})
    is_dann = paired["method"] == VARIANTS[-1]
    yield "fine-tuning-selection-paired", paired.assign(verdict=paired["verdict"].mask(is_dann, "too few seeds"))


def _against_frozen(study: Study, features: Mapping[str, FeatureSet], **facts: int) -> Tables:
    """The scores and paired leads of each encoder, and of the paper's search on the augmented one."""
    methods = {name: study.methods if name == "augmented" else {name: "full"} for name in features}
    evaluation = Evaluation.join([_evaluate(study, study.scenario[0], features, *run) for run in methods.items()])
    yield study.name, evaluation.summary().assign(seeds=1, **facts)
    paired = pd.concat([evaluation.compare(name) for name in ("frozen", "augmented")])
    yield f"{study.name}-paired", paired.drop(columns="verdict").assign(seeds=1)


def _on_a_sample(study: FineTuning) -> Tables:
    (features,) = _tune(study, sample(_stored_clips(study), SCORED_CLIPS), VARIANTS[:2]).values()
    return _against_frozen(study, features)


def _with_defaults(study: FineTuning) -> Tables:
    folder = cache_folder() / "fine-tuning" / "default"
    record = finetune(study.scenario[0].sources, folder, study.encoder, study.plan)
    features = {"frozen": study.features, "augmented": replace(study, encoder=str(folder)).features}
    return _against_frozen(study, features, kept_step=record.kept_step)


BRIEF = FineTuning(
    "fine-tuning",
    """Whisper-tiny cut to layer 2, tuned on benchmark clips in the three named scenarios: frozen, fine-tuned,
    fine-tuned with augmentation, and with augmentation and DANN on the unlabelled targets. One fine-tuning seed; 60
    steps of 16 two-second crops at a peak rate of 0.0002, all set before any run. Noises and rooms come from the
    folders SERCOMP_NOISE and SERCOMP_ROOMS, or are generated; the last two fifths of each, by name, are kept out of
    training. The self-tuning SVM is trained and tested on the complete corpora, and the searches run on the augmented
    encoder's features with five seeds.""",
    _in_each_scenario,
    methods=("full", "standard-ga", "generalization-ga"),
    scenario=list(_SCENARIO_OF),
    encoder="openai/whisper-tiny",
    plan=TrainingPlan(steps=60, learning_rate=2e-4, check_every=15, stopping_clips=80),
)
LONGER = FineTuning(
    "fine-tuning-longer",
    """Whisper-base cut to layer 3, from the English corpora to EmoDB, nEMO and URDU: frozen, fine-tuned, and
    fine-tuned with augmentation. One fine-tuning seed, and 150 steps at a peak rate of 0.00005: longer and gentler
    than in the study fine-tuning, because that one lowered the score on the sources' own reserved speakers. Training
    clips, crops and sounds are as there. The SVM is trained and tested on a fixed random sample of 75 benchmark clips
    of each emotion in each corpus. The paper's search runs on the augmented encoder's features with five seeds.""",
    _on_a_sample,
    methods=_SEARCHED,
    scenario=[_TO_OTHER_LANGUAGES],
    encoder="openai/whisper-base",
    benchmark="both",
    plan=TrainingPlan(steps=150, learning_rate=5e-5, check_every=30, stopping_clips=80),
)
DEFAULT = FineTuning(
    "fine-tuning-default",
    """What sercomp finetune gives with its default plan: Whisper-small cut to layer 6, up to 300 steps on the complete
    English corpora, with generated noises and rooms. One fine-tuning seed. The SVM is trained on the sources'
    benchmark clips and tested on those of EmoDB, nEMO and URDU. The paper's search runs on the tuned features with
    five seeds.""",
    _with_defaults,
    methods=_SEARCHED,
    scenario=[_TO_OTHER_LANGUAGES],
    benchmark="both",
    plan=TrainingPlan(),
)
