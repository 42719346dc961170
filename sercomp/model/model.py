"""A trained model, and its answers for clips whose features are known."""

import hashlib
import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from sercomp.audio.signature import joined, separated
from sercomp.errors import LeakError, SercompError
from sercomp.evaluation.copies import copies_between, copies_within, named, packed_recordings, signatures_of
from sercomp.evaluation.guards import tuned_on
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import CorpusSpec, load_features
from sercomp.methods.linear.head import Head
from sercomp.methods.rejection import confidence_of, sgr_threshold
from sercomp.methods.self_training.estimator import Adapter
from sercomp.methods.self_training.gate import Declined

log = logging.getLogger(__name__)
#: Stands for the encoder of features that sercomp did not make.
OWN_FEATURES = EncoderChoice("own features")


@dataclass(frozen=True)
class Guarantee:
    """A bound on the errors among answered clips. ``min_confidence`` is None when no threshold gives it."""

    corpus: str
    clips: int
    risk: float
    delta: float
    min_confidence: float | None
    coverage: float

    def __str__(self) -> str:
        basis = f"{self.clips} labelled clips of {self.corpus}"
        if self.min_confidence is None:
            return (
                f"No threshold keeps errors under {100 * self.risk:g}% on the {basis}, so no clip is answered. "
                "Allow a higher risk, or label more clips."
            )
        return (
            f"Answering at a confidence of {self.min_confidence:.3f} or more covers {self.coverage:.0%} of the "
            f"{basis}. With {100 * (1 - self.delta):g}% certainty, under {100 * self.risk:g}% of the answers are wrong "
            "for new clips that are drawn as those were. Nothing is guaranteed for other speech."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` returns and a model folder holds.

    Attributes:
        classes: The emotions, in the order of the head's columns.
        encoder: How to make the features of a recording, or `OWN_FEATURES`.
        blocks: The width of each named block of features, in the order of the head's rows.
        recipe: The encoder's weights and the preprocessing, which new features must share.
        head: The classifier.
        adapter: Makes another head from the user's clips, when asked to.
        seen: What `record_of` keeps of the training clips.
        about: The method, the sources with their licences, and how calibration went.
        guarantee: Set by `with_guarantee`.
    """

    classes: tuple[str, ...]
    encoder: EncoderChoice
    blocks: dict[str, int]
    recipe: dict[str, Any]
    head: Head
    adapter: Adapter
    seen: dict[str, np.ndarray]
    about: dict[str, Any]
    guarantee: Guarantee | None = None

    def __repr__(self) -> str:
        sources = ", ".join(source["name"] for source in self.about["sources"])
        return f"<Model: {self.about['method']} on {sources}; {', '.join(self.classes)}>"

    def answer(self, features: FeatureSet, min_confidence: float | None = None, adapt: bool = False) -> pd.DataFrame:
        """A row per clip: ``emotion``, ``confidence``, each class's probability and a ``note``. See `predict`."""
        self.check_options(min_confidence, adapt)
        self.require_recipe(features.recipe, features.blocks)
        X, head, declined = features.with_blocks(*self.blocks).X, self.head, ""
        try:
            head = self.adapter.adapt(X) if adapt else head
        except Declined as reason:
            log.warning(f"Not adapted: {reason}.")
            declined = f"not adapted: {reason}"

        probabilities = head.probabilities(X)
        confidence = confidence_of(probabilities)
        if self.guarantee:
            min_confidence = np.inf if self.guarantee.min_confidence is None else self.guarantee.min_confidence
        answered = confidence >= (min_confidence or 0)
        emotion = pd.Series(np.array(self.classes)[probabilities.argmax(axis=1)])
        columns = {"emotion": emotion.where(answered), "confidence": confidence}
        abstained = np.where(answered, "", "abstained: the confidence is too low")
        seen = np.where(self.has_seen(features, "fingerprint"), "the model was trained on this recording", "")
        notes = ["; ".join(filter(None, parts)) for parts in zip(abstained, repeat(declined), seen)]
        columns |= dict(zip(self.classes, probabilities.T, strict=True))
        return pd.DataFrame(columns | {"note": pd.Series(notes, dtype=str)})

    def with_guarantee(self, labelled: CorpusSpec, risk: float, delta: float = 0.05) -> "Model":
        """A copy that abstains so that, on clips like the labelled ones, under ``risk`` of its answers are wrong.

        Args:
            labelled: A corpus that shares no recording and no speaker with the training clips. Emotions that the
                model does not know count as errors, as they will in use.
            risk: The share of wrong answers to allow.
            delta: The chance to allow that the labelled clips mislead.
        """
        if not (0 < risk < 1 and 0 < delta < 1):
            raise SercompError(f"The risk and delta must lie between 0 and 1, not {risk} and {delta}.")
        if not isinstance(labelled, FeatureSet):
            self.require_encoder()
        features = load_features(labelled, self.encoder, emotions=None)
        name = ", ".join(features.corpora)
        if pairs := copies_between(features.clips, training := self._training_recordings()):
            raise LeakError(
                f"The model was trained on {len({row for row, _ in pairs})} recordings of {name}, as they are or "
                f"re-saved: {named(pairs, features.clips, training)}. A guarantee needs clips of other speakers."
            )
        seen = self.has_seen(features, "fingerprint") | self.has_seen(features, "person") | tuned_on(features)
        if seen.any():
            raise LeakError(
                f"The model was trained on the recording or the speaker of {seen.sum()} clips of {name}, such as "
                f"{features.clips['id'][seen].iloc[0]}. A guarantee needs clips of other speakers."
            )
        # A copy of a recording is no further evidence.
        repeated = np.zeros(len(features), bool)
        for later, earlier in copies_within(features.clips):
            repeated[later] |= not repeated[earlier]
        features = features.take(~repeated)
        answers = replace(self, guarantee=None).answer(features)
        found = sgr_threshold(answers["confidence"], answers["emotion"] != features.y, risk, delta)
        threshold = found.value if found.attainable else None
        return replace(self, guarantee=Guarantee(name, len(features), risk, delta, threshold, found.coverage))

    def has_seen(self, features: FeatureSet, column: str) -> np.ndarray:
        """Mark the clips whose ``fingerprint`` or ``person`` was among the training clips."""
        return np.isin(digests(features.column(column)), self.seen[column])

    def _training_recordings(self) -> pd.DataFrame:
        """The training clips whose signatures are known: the pack's by name, and the model's own without."""
        packed = packed_recordings().reset_index()
        own = pd.DataFrame({"signature": separated(self.seen.get("signature", joined([])))})
        is_seen = np.isin(digests(packed["fingerprint"]), self.seen["fingerprint"])
        return pd.concat([packed[is_seen], own.assign(id="a clip", corpus="the model's sources")])

    def require_encoder(self) -> None:
        """Refuse to go from audio when the model cannot make its features."""
        if self.encoder.name == OWN_FEATURES.name:
            raise SercompError(
                "The model was trained on your own features, so it cannot read audio. Give Model.answer a "
                "FeatureSet, or name the encoder that made the features when you train."
            )

    def check_options(self, min_confidence: float | None, adapt: bool) -> None:
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise SercompError(f"The least confidence must lie between 0 and 1, not {min_confidence}.")
        if self.guarantee and (adapt or min_confidence is not None):
            raise SercompError(
                "A guarantee sets its own threshold and does not survive adapting. Use only one of them."
            )

    def require_recipe(self, recipe: dict[str, Any], blocks: Iterable[str]) -> None:
        """Refuse features that were not made as the training features were."""
        recipe = as_stored(recipe)
        differing = [key for key in self.recipe | recipe if self.recipe.get(key) != recipe.get(key)]
        if differing or not set(self.blocks) <= set(blocks):
            raise SercompError(
                f"The model needs {', '.join(self.blocks)} of {self.encoder.name} as they were made in training, but "
                f"these features differ in their {' and '.join(differing) or 'layers'}. Train the model again."
            )


def as_stored(recipe: dict[str, Any]) -> dict[str, Any]:
    """A recipe as it comes back from JSON, where tuples have become lists."""
    return json.loads(json.dumps(recipe))


def record_of(clips: pd.DataFrame) -> dict[str, np.ndarray]:
    """Digests of each ``fingerprint`` and ``person``, and the signatures that the pack does not hold."""
    seen = {column: np.unique(digests(clips[column])) for column in ("fingerprint", "person")}
    signatures = signatures_of(clips[~clips["fingerprint"].isin(packed_recordings().index)])
    return seen | ({"signature": joined(signatures)} if any(map(len, signatures)) else {})


def digests(texts: Iterable[str]) -> np.ndarray:
    """A number for each text, so that a model can know a speaker again without holding the name."""
    return np.frombuffer(b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts), "<u8")
