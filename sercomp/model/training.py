"""`train`: fit a method on the sources, and calibrate it on sources that it did not see."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sercomp.cluster import on_cluster
from sercomp.corpora.registry import CORPORA
from sercomp.corpora.table import FOUR_EMOTIONS, standard_emotions
from sercomp.errors import SercompError
from sercomp.evaluation.guards import tuned_on, without_duplicates
from sercomp.evaluation.trial import fit_method
from sercomp.features.encoder import DEFAULT_ENCODER, EncoderChoice
from sercomp.features.encoders.checkpoint import pinned_name
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.features.load import CorpusSpec, degraded_copies, load_features
from sercomp.features.pack import PACKED_CORPORA
from sercomp.methods.contract import access_of
from sercomp.methods.linear.calibration import fit_temperature
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.linear.head import Head, linear_head
from sercomp.methods.registry import make_method
from sercomp.methods.self_training.estimator import SelfTrainedSVM
from sercomp.methods.splits import corpus_splits, speaker_splits
from sercomp.model.model import OWN_FEATURES, Model, as_stored, record_of
from sercomp.model.storage import require_room, save_model

UNSEEN_CORPORA, UNSEEN_SPEAKERS = "left-out corpora", "held-out speakers"
DEGRADED = ", degraded"
_SPEAKER_DRAWS = 5


def train(
    sources: CorpusSpec | Sequence[CorpusSpec] = PACKED_CORPORA,
    method: Any = "recommended",
    *,
    encoder: EncoderChoice | str | None = None,
    emotions: Sequence[str] = FOUR_EMOTIONS,
    degrade: bool = True,
    seed: int = 0,
    scheduler: Any = None,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Model:
    """Fit a method on all the sources, with probabilities calibrated on sources that were left out in turn.

    Args:
        sources: Known names, ``NAME=FOLDER``, manifests or feature sets. The default is the whole pack.
        method: A name or a scikit-learn estimator. It needs the access ``none`` and linear class scores.
        encoder: A hub name or folder, or an `EncoderChoice`. The default is the one that made the feature sets
            among the sources, or else the default encoder.
        emotions: The classes to learn.
        degrade: Also train and calibrate on copies in noise, rooms, telephones and codecs. They are made from a
            source's audio, and the pack holds them for the default encoder.
        seed: Seeds the method and the choice of held-out speakers.
        scheduler: A Dask scheduler's address, cluster or client, on which to extract features.
        out: A folder to save the model as.
        overwrite: Let ``out`` replace an earlier model.
    """
    name, estimator = (method, make_method(method)) if isinstance(method, str) else (type(method).__name__, method)
    if (access := access_of(estimator)) != "none":
        raise SercompError(
            f"{name} needs {access} clips of its target, and a model is trained before it meets any. "
            "Run it with evaluate. For recommended-adapted, train recommended and predict with --adapt."
        )
    if not hasattr(estimator, "decision_function"):
        raise _not_linear(name)
    emotions = standard_emotions(emotions)
    choice = EncoderChoice.of(encoder or DEFAULT_ENCODER)
    if out is not None:
        require_room(Path(out).expanduser(), choice, overwrite)

    with on_cluster(scheduler):
        features = without_duplicates(load_features(sources, encoder, emotions))
        copies = degraded_copies(features) if degrade else []
    calibrator, training = Calibrator(name, estimator, seed), with_degraded(features, copies)
    clips = features.X, features.y, features.column("corpus"), features.column("person")
    # Self-training starts from the recommended classifier of the clean clips, so that one is not fitted twice.
    head = calibrator.fit(training) if copies or method not in ("recommended", "full") else None
    self_trained = SelfTrainedSVM(random_state=seed).fit(*clips)
    head = head or calibrator.head_of(self_trained.unadapted_, features)
    try:
        head, calibration = calibrator.calibrate(head, training, UNSEEN_CORPORA)
    except SercompError:
        # There is one source, or too few for the method to spare one.
        head, calibration = calibrator.calibrate(head, training, UNSEEN_SPEAKERS)
    made_by = features.encoder or (choice if encoder else None)
    model = Model(
        classes=tuple(np.unique(features.y).tolist()),
        encoder=_pinned(made_by, features) if made_by else OWN_FEATURES,
        blocks=features.widths,
        recipe=as_stored(features.recipe),
        head=head,
        adapter=self_trained.adapter_,
        seen=record_of(features.clips),
        about={
            "sercomp": version("sercomp"),
            "method": name,
            "seed": seed,
            "sources": [_source_card(features, source) for source in features.corpora],
            "degraded_copies": sum(map(len, copies)),
            "calibration": calibration,
            "notes": [*features.notes, *_cautions(features, emotions)],
        },
    )
    if out is not None:
        save_model(model, out, overwrite)
    return model


def with_degraded(features: FeatureSet, copies: Sequence[FeatureSet]) -> FeatureSet:
    """Each source's copies count as a corpus of their own, so that they weigh as much as its clean clips."""
    renamed = (replace(copy, clips=copy.clips.assign(corpus=copy.clips["corpus"] + DEGRADED)) for copy in copies)
    return concatenate([features, *renamed]) if copies else features


@dataclass(frozen=True)
class Calibrator:
    """Fits heads with one method and one seed."""

    name: str
    estimator: Any
    seed: int = 0

    def fit(self, features: FeatureSet) -> Head:
        return self.head_of(fit_method(self.estimator, features, self.seed), features)

    def head_of(self, fitted: Any, features: FeatureSet) -> Head:
        if (head := linear_head(fitted, features.X)) is None:
            raise _not_linear(self.name)
        return head

    def calibrate(self, head: Head, features: FeatureSet, unseen: str) -> tuple[Head, dict[str, Any]]:
        """Give the head of all the clips the temperature that suits refits on clips ``unseen`` by them."""
        classes, codes = np.unique(features.y, return_inverse=True)
        clips = features.y, features.column("person"), features.column("corpus")
        if unseen == UNSEEN_CORPORA:
            splits = corpus_splits(*clips, tuned_on(features))
        else:
            rng = np.random.default_rng(self.seed)
            splits = speaker_splits(*clips, rng, _SPEAKER_DRAWS, tuned_on=tuned_on(features))
        if not (splits := [(kept, held) for kept, held in splits if len(set(codes[kept])) == len(classes)]):
            raise SercompError(
                "Calibration needs at least two speakers, to hold some out while every emotion stays in. Add speakers."
            )
        parts, refits = [], {}
        for kept, held in splits:
            # A source and its degraded copies leave the same clips to train on.
            if (key := kept.tobytes()) not in refits:
                refit = self.fit(training := features.take(kept))
                refits[key] = refit, _spread(refit, training)
            refit, spread = refits[key]
            parts.append(refit.scores(features.X[held]) / spread)
        rows, scores = np.concatenate([held for _, held in splits]), np.vstack(parts)
        corpus, right = features.column("corpus")[rows], scores.argmax(axis=1) == codes[rows]
        weights = balanced_weights(codes[rows], corpus)
        temperature = fit_temperature(scores, codes[rows], weights) * _spread(head, features)
        each = {str(name): np.average(right, weights=weights * (corpus == name)) for name in dict.fromkeys(corpus)}
        by_corpus = {name: round(float(uar), 4) for name, uar in each.items()}
        report = {"on": unseen, "uar": float(weights @ right), "uar_by_corpus": by_corpus}
        return replace(head, temperature=temperature), report


def _not_linear(name: str) -> SercompError:
    return SercompError(
        f"{name} has no class scores that are linear in the features, so a model folder cannot hold it. "
        "Run it with evaluate, or train a linear method such as full."
    )


def _spread(head: Head, training: FeatureSet) -> float:
    """The size of a head's scores. Each refit tunes its own penalty, so a temperature carries only in this unit."""
    weights = balanced_weights(training.y, training.column("corpus"))
    return float(np.sqrt(weights @ head.scores(training.X).var(axis=1))) or 1.0


def _pinned(choice: EncoderChoice, features: FeatureSet) -> EncoderChoice:
    """The choice that makes exactly these blocks, whatever the defaults become."""
    parts = []
    for place, part in enumerate(choice.parts(), 1):
        blocks = " ".join(block for block in features.blocks if ":" not in block or block.startswith(f"{place}:"))
        layers = tuple(re.findall(r"layer([\d-]+)\.", blocks)) or None
        parts.append(replace(part, name=pinned_name(part.name), layers=layers))
    pooling = "mean-std" if any(block.endswith(".std") for block in features.blocks) else choice.pooling
    if len(parts) == 1:
        return replace(parts[0], pooling=pooling)
    names = (f"{part.name}:{','.join(map(str, part.layers))}" if part.layers else part.name for part in parts)
    return replace(choice, name="+".join(names))


def _source_card(features: FeatureSet, name: str) -> dict[str, Any]:
    clips, known = features.clips[features.clips["corpus"] == name], CORPORA.get(name.removesuffix("-partial"))
    # A user's own corpus may have a known one's name.
    is_own = clips["person"].str.startswith("manifest/").any()
    terms = {"licence": known.licence, "credit": known.credit} if known and not is_own else {}
    return {"name": name, "clips": len(clips), "speakers": clips["person"].nunique(), **terms}


def _cautions(features: FeatureSet, emotions: Sequence[str]) -> Iterator[str]:
    if absent := [emotion for emotion in emotions if emotion not in features.y]:
        yield f"The sources have no {' or '.join(absent)} clips, so the model never gives that answer."
    if tuned_on(features).any():
        yield "The encoder was fine-tuned on sources that also calibrate, so expect overconfidence on other corpora."
