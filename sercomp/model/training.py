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
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import CorpusSpec, load_features
from sercomp.features.pack import PACKED_CORPORA
from sercomp.methods.contract import access_of
from sercomp.methods.linear.calibration import fit_temperature
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.linear.head import Head, linear_head
from sercomp.methods.registry import make_method
from sercomp.methods.self_training.estimator import SelfTrainedSVM
from sercomp.methods.splits import Fold, validation_folds
from sercomp.model.model import Model, as_stored, digests
from sercomp.model.storage import require_room, save_model

UNSEEN_CORPORA, UNSEEN_SPEAKERS = "left-out corpora", "held-out speakers"
_SPEAKER_DRAWS = 5


def train(
    sources: CorpusSpec | Sequence[CorpusSpec] = PACKED_CORPORA,
    method: Any = "recommended",
    *,
    encoder: EncoderChoice | str = DEFAULT_ENCODER,
    emotions: Sequence[str] = FOUR_EMOTIONS,
    seed: int = 0,
    scheduler: Any = None,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Model:
    """Fit a method on all the sources, with probabilities calibrated on sources that were left out in turn.

    Args:
        sources: Known names, ``NAME=FOLDER``, manifests or feature sets. The default is the whole pack.
        method: A name or a scikit-learn estimator. It needs the access ``none`` and linear class scores.
        encoder: A hub name or folder, or an `EncoderChoice`. For feature sets, the one that made them.
        emotions: The classes to learn.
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
    choice = EncoderChoice.of(encoder)
    if out is not None:
        require_room(Path(out), choice, overwrite)

    with on_cluster(scheduler):
        features = without_duplicates(load_features(sources, choice, emotions))
    head, calibration = Calibrator(name, estimator, seed).fit_and_calibrate(features)
    clips = features.X, features.y, features.column("corpus"), features.column("person")
    model = Model(
        classes=tuple(np.unique(features.y).tolist()),
        encoder=_pinned(choice, features),
        blocks={key: X.shape[1] for key, X in features.blocks.items()},
        recipe=as_stored(features.recipe),
        head=head,
        adapter=SelfTrainedSVM(random_state=seed).fit(*clips).adapter_,
        seen={column: np.unique(digests(features.column(column))) for column in ("fingerprint", "person")},
        about={
            "sercomp": version("sercomp"),
            "method": name,
            "seed": seed,
            "sources": [_source_card(features, source) for source in features.corpora],
            "calibration": calibration,
            "notes": [*features.notes, *_cautions(features, emotions)],
        },
    )
    if out is not None:
        save_model(model, out, overwrite)
    return model


@dataclass(frozen=True)
class Calibrator:
    """Fits heads with one method and one seed."""

    name: str
    estimator: Any
    seed: int = 0

    def fit(self, features: FeatureSet) -> Head:
        fitted = fit_method(self.estimator, features, self.seed)
        if (head := linear_head(fitted, features.X)) is None:
            raise _not_linear(self.name)
        return head

    def fit_and_calibrate(self, features: FeatureSet) -> tuple[Head, dict[str, Any]]:
        head = self.fit(features)
        try:
            return self.calibrate(head, features, UNSEEN_CORPORA)
        except SercompError:
            # There is one source, or too few for the method to spare one.
            return self.calibrate(head, features, UNSEEN_SPEAKERS)

    def calibrate(self, head: Head, features: FeatureSet, unseen: str) -> tuple[Head, dict[str, Any]]:
        """Give the head of all the clips the temperature that suits refits on clips ``unseen`` by them."""
        classes, codes = np.unique(features.y, return_inverse=True)
        folds = [fold for fold in _folds(features, unseen, self.seed) if len(set(codes[fold.train])) == len(classes)]
        if not folds:
            raise SercompError("Calibration needs speakers to hold out while every emotion stays in. Add speakers.")
        tested, parts = [np.concatenate(fold.validation_sets) for fold in folds], []
        for fold, rows in zip(folds, tested, strict=True):
            training = features.take(fold.train)
            refit = self.fit(training)
            parts.append(refit.scores(features.X[rows]) / _spread(refit, training))
        rows, scores = np.concatenate(tested), np.vstack(parts)
        weights = balanced_weights(codes[rows], features.column("corpus")[rows])
        temperature = fit_temperature(scores, codes[rows], weights) * _spread(head, features)
        report = {"on": unseen, "uar": float(weights @ (scores.argmax(axis=1) == codes[rows]))}
        return replace(head, temperature=temperature), report


def _not_linear(name: str) -> SercompError:
    return SercompError(
        f"{name} has no class scores that are linear in the features, so a model folder cannot hold it. "
        "Run it with evaluate, or train a linear method such as full."
    )


def _folds(features: FeatureSet, unseen: str, seed: int) -> list[Fold]:
    form, draws = ("corpora", 1) if unseen == UNSEEN_CORPORA else ("pooled", _SPEAKER_DRAWS)
    clips = features.y, features.column("person"), features.column("corpus")
    rng = np.random.default_rng(seed)
    return [fold for _ in range(draws) for fold in validation_folds(form, *clips, rng, tuned_on=tuned_on(features))]


def _spread(head: Head, training: FeatureSet) -> float:
    """The size of a head's scores. Each refit tunes its own penalty, so a temperature carries only in this unit."""
    weights = balanced_weights(training.y, training.column("corpus"))
    return float(np.sqrt(weights @ head.scores(training.X).var(axis=1))) or 1.0


def _pinned(choice: EncoderChoice, features: FeatureSet) -> EncoderChoice:
    """The choice that makes exactly these blocks, whatever the defaults become."""
    layers = tuple(dict.fromkeys(int(number) for number in re.findall(r"layer(\d+)\.", " ".join(features.blocks))))
    pooling = "mean-std" if any(block.endswith(".std") for block in features.blocks) else choice.pooling
    return replace(choice, layers=layers or None, pooling=pooling)


def _source_card(features: FeatureSet, name: str) -> dict[str, Any]:
    clips, known = features.clips[features.clips["corpus"] == name], CORPORA.get(name.removesuffix("-partial"))
    terms = {"licence": known.licence, "credit": known.credit} if known else {}
    return {"name": name, "clips": len(clips), "speakers": clips["person"].nunique(), **terms}


def _cautions(features: FeatureSet, emotions: Sequence[str]) -> Iterator[str]:
    if absent := [emotion for emotion in emotions if emotion not in features.y]:
        yield f"The sources have no {' or '.join(absent)} clips, so the model never gives that answer."
    if tuned_on(features).any():
        yield "The encoder was fine-tuned on sources that also calibrate, so expect overconfidence on other corpora."
