"""`finetune`: train an encoder's own weights on source corpora, and save it with a record of what it heard."""

import hashlib
import json
import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from safetensors import SafetensorError
from tqdm import tqdm

from sercomp.audio.augment import Augmenter
from sercomp.audio.speech import PREPROCESSING
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.errors import SercompError
from sercomp.evaluation.guards import require_separate, without_duplicates
from sercomp.features.encoder import QUICK_ENCODER, EncoderChoice
from sercomp.features.encoders.neural import NeuralEncoder
from sercomp.features.encoders.tuned import RESERVED, STOPPING, UNLABELLED, TuningRecord, list_roles
from sercomp.features.featureset import concatenate
from sercomp.features.load import read_clips
from sercomp.features.registry import open_encoder
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.methods.neural.trainer import Trainer
from sercomp.tuning.folder import CHECKPOINT, finished_run, write_encoder
from sercomp.tuning.roles import assign_roles
from sercomp.tuning.store import SpeechStore
from sercomp.tuning.trainable import CROP_SECONDS, TrainableEncoder

log = logging.getLogger(__name__)
_GENERATED = Augmenter()
_DEFAULT_PLAN = TrainingPlan()


def finetune(
    sources: Sequence[str | Path],
    out: str | Path,
    encoder: EncoderChoice | str = QUICK_ENCODER,
    plan: TrainingPlan = _DEFAULT_PLAN,
    *,
    augmenter: Augmenter | None = _GENERATED,
    unlabelled: Sequence[str | Path] = (),
    emotions: Sequence[str] = FOUR_EMOTIONS,
    benchmark_only: bool = False,
    crop_seconds: float = CROP_SECONDS,
) -> TuningRecord:
    """Fine-tune an encoder into the folder ``out``, which then serves as an encoder's name.

    The same call resumes an interrupted run, and returns at once after a finished one.

    Args:
        sources: Known names, ``NAME=FOLDER`` or manifests, with their audio on disk.
        out: A new or empty folder.
        encoder: The pretrained encoder. It is trained up to the deepest of its chosen layers.
        plan: Steps, rates and the auxiliary loss.
        augmenter: None trains on the clips as they are. The default generates its noises and rooms.
        unlabelled: Target corpora for the loss ``dann``, ``mmd`` or ``lmmd`` to hear without their labels.
        emotions: The classes to train on.
        benchmark_only: Use only the benchmark clips of packed corpora.
        crop_seconds: The most speech that a clip gives at a time.
    """
    if not sources or isinstance(sources, str | Path) or isinstance(unlabelled, str | Path):
        raise SercompError("Give the corpora as lists, with at least one source.")
    if not PREPROCESSING.shortest_seconds <= crop_seconds <= 30:
        raise SercompError(f"The crop must be from {PREPROCESSING.shortest_seconds} to 30 seconds.")
    folder = Path(out).expanduser()
    finished = finished_run(folder)
    tables = [[read_clips(spec, emotions, benchmark_only) for spec in side] for side in (sources, unlabelled)]
    pretrained = _open_pretrained(encoder)
    folder.mkdir(parents=True, exist_ok=True)
    with closing(SpeechStore()) as store:
        clips = _cast(store, tables[0], tables[1], plan.seed)
        used = clips[clips["role"] != RESERVED].reset_index(drop=True)
        settings = asdict(plan) | {"crop_seconds": crop_seconds, "augmentation": augmenter and augmenter.describe()}
        contents = used.filter(["fingerprint", "role", "corpus", "person", "gender", "emotion"]).to_csv()
        decisive = [settings, pretrained.identity, pretrained.blocks, PREPROCESSING.describe(), contents]
        run = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:20]
        if finished and finished.run == run:
            return finished
        if finished:
            raise SercompError(f"{folder} holds an encoder tuned with other data or settings. Choose another folder.")
        if STOPPING not in set(used["role"]):
            log.warning("No source has the four speakers that early stopping needs, so the last step is kept.")
        fingerprints = used["fingerprint"].tolist()
        trainable = TrainableEncoder(pretrained, lambda row: store.speech(fingerprints[row]), augmenter, crop_seconds)
        trainer = Trainer(trainable, used, plan)
        _train(trainer, folder / CHECKPOINT, run)
    name = pretrained.choice.name
    record = TuningRecord(
        base=Path(name).resolve().name if Path(name).is_dir() else name,
        base_layers=pretrained.n_layers,
        layers=list(pretrained.layers),
        settings=settings,
        kept_step=trainer.kept_step,
        run=run,
        roles=list_roles(clips),
    )
    write_encoder(folder, pretrained, record, pd.DataFrame(trainer.history))
    return record


def _open_pretrained(encoder: EncoderChoice | str) -> NeuralEncoder:
    choice = EncoderChoice.of(encoder)
    opened = open_encoder(choice)
    if not isinstance(opened, NeuralEncoder):
        raise SercompError(f"{choice.name} has no weights to train. Choose a neural encoder such as {QUICK_ENCODER}.")
    if opened.tuning:
        raise SercompError(
            f"{choice.name} is already fine-tuned. Start from {opened.tuning.base} with all the sources."
        )
    return opened


def _cast(store: SpeechStore, sources: list[pd.DataFrame], targets: list[pd.DataFrame], seed: int) -> pd.DataFrame:
    """One table of the usable clips, each with its role. The targets' labels go no further."""
    labelled = without_duplicates(concatenate([store.add(clips) for clips in sources]))
    tables = [assign_roles(labelled.clips, seed)]
    for target in map(store.add, targets):
        require_separate(labelled, target)
        tables.append(target.clips.drop(columns="emotion").assign(role=UNLABELLED))
    return pd.concat(tables, ignore_index=True)


def _train(trainer: Trainer, checkpoint: Path, run: str) -> None:
    if checkpoint.is_file():
        try:
            trainer.resume(checkpoint, run)
        except SafetensorError as error:
            raise SercompError(f"{checkpoint} is damaged. Delete it to start the run again.") from error
        log.warning("Resuming after step %d.", len(trainer.history))
    steps = tqdm(trainer.steps(), "finetune", trainer.plan.steps, initial=len(trainer.history), disable=None)
    for is_check in steps:
        if is_check:
            trainer.save(checkpoint, run)
