"""Fine-tuned encoders against the frozen one, and the paper's search on their features."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from sercomp.evaluation.results import Evaluation
from sercomp.evaluation.scenarios import ENGLISH, SCENARIOS, Transfer
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.folders import cache_folder
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.studies.runner import Study, on_each_core, sample
from sercomp.studies.tables import Tables, by_scenario
from sercomp.studies.verdict.degraded import training_augmenter
from sercomp.tuning.finetune import finetune
from sercomp.tuning.folder import HISTORY, finished_run

CROP_SECONDS = 2.0
#: Of each emotion in each corpus. Extracting features for every encoder would otherwise cost as much as training.
SCORED_CLIPS = 75
VARIANTS = ("fine-tuned", "augmented", "augmented-dann")
_SCENARIO_OF = {t: name for name in ("cross-language", "cross-condition", "cross-studio") for t in SCENARIOS[name]}
_TO_OTHER_LANGUAGES = Transfer(ENGLISH, ("emodb", "nemo", "urdu"))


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


def _tune(study: FineTuning, variants: Iterable[str]) -> dict[tuple[Transfer, str], Path]:
    jobs = list(product(study.scenario, variants))
    # A process to a core: clips are too small for torch to share one between cores well.
    return dict(zip(jobs, on_each_core(_tuned_folder, ((study, *job) for job in jobs)), strict=True))


def _heard_by(folder: Path, frozen: FeatureSet) -> FeatureSet:
    """The same clips through a tuned encoder."""
    return load_features([replace(frozen.where(corpus=name), blocks={}) for name in frozen.corpora], str(folder))


def _evaluate(study: Study, frozen: FeatureSet, tuned: Mapping[str, FeatureSet], zscore: bool = False) -> Evaluation:
    """The SVM on each encoder, under that encoder's name, and the study's methods on the augmented one."""
    # The frozen encoder takes the tuned ones' marks, so that all are scored on the same source speakers.
    frozen = replace(frozen, clips=frozen.clips[["corpus", "id"]].merge(tuned["augmented"].clips, how="left"))
    further = {"frozen": {"frozen-zscore": "corpus-zscore"} if zscore else {}, "augmented": study.estimators}
    return Evaluation.join(
        study.evaluate({name: "full", **further.get(name, {})}, study.transfers(features))
        for name, features in {"frozen": frozen, **tuned}.items()
    )


def _in_each_scenario(study: FineTuning) -> Tables:
    folders, names = _tune(study, VARIANTS), ["scenario", "targets", "method"]
    keys = [(_SCENARIO_OF[transfer], "+".join(transfer.targets), variant) for transfer, variant in folders]
    history = pd.concat((pd.read_csv(folder / HISTORY) for folder in folders.values()), keys=keys, names=names)
    yield "fine-tuning-history", history.reset_index(names).round(3)

    runs = defaultdict(list)
    for transfer in study.scenario:
        frozen = study.features.where(corpus=[*transfer.sources, *transfer.targets])
        tuned = {variant: _heard_by(folders[transfer, variant], frozen) for variant in VARIANTS}
        run = _evaluate(replace(study, scenario=[transfer]), frozen, tuned, zscore=True)
        runs[_SCENARIO_OF[transfer]].append(run)

    def tables(methods: list[str], baseline: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        own = {scenario: Evaluation.join(parts).where(method=methods) for scenario, parts in runs.items()}
        return by_scenario(own, Evaluation.summary), by_scenario(own, lambda run: run.compare(baseline))

    encoders = ["frozen", "frozen-zscore", *VARIANTS]
    yield from _with_one_seed(study.name, *tables(encoders, "frozen"))
    summary, paired = tables([name for name in run.methods if name not in encoders] + ["augmented-dann"], "full")
    yield "fine-tuning-selection", summary
    yield "fine-tuning-selection-paired", paired.drop(columns="verdict")


def _with_one_seed(name: str, summary: pd.DataFrame, paired: pd.DataFrame, **facts: int) -> Tables:
    """The five repeats redraw only the intra-corpus speakers, so they support no verdict on fine-tuning."""
    yield name, summary.assign(seeds=1, **facts)
    yield f"{name}-paired", paired.drop(columns="verdict").assign(seeds=1)


def _against_frozen(study: Study, frozen: FeatureSet, tuned: Mapping[str, FeatureSet], **facts: int) -> Tables:
    evaluation = _evaluate(study, frozen, tuned)
    paired = pd.concat(map(evaluation.compare, ("frozen", "augmented")))
    return _with_one_seed(study.name, evaluation.summary(), paired, **facts)


def _on_a_sample(study: FineTuning) -> Tables:
    folders, frozen = _tune(study, VARIANTS[:2]), sample(study.features, SCORED_CLIPS)
    return _against_frozen(study, frozen, {name: _heard_by(folder, frozen) for (_, name), folder in folders.items()})


def _with_defaults(study: FineTuning) -> Tables:
    folder = cache_folder() / "fine-tuning" / "default"
    record = finetune(study.scenario[0].sources, folder, study.encoder, study.plan)
    tuned = {"augmented": replace(study, encoder=str(folder)).features}
    return _against_frozen(study, study.features, tuned, kept_step=record.kept_step)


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
    methods=["generalization-ga"],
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
    methods=["generalization-ga"],
    scenario=[_TO_OTHER_LANGUAGES],
    benchmark="both",
    plan=TrainingPlan(),
)
