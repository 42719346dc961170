"""Features of speech that was made worse on purpose."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sercomp.audio import augment, degrade
from sercomp.audio.speech import set_level
from sercomp.errors import AudioError
from sercomp.features.encoder import Encoder, EncoderChoice, Vectors
from sercomp.features.extract import extract
from sercomp.features.featureset import FeatureSet
from sercomp.features.registry import open_encoder

Degradation = Callable[[np.ndarray, np.random.Generator], np.ndarray]
#: Of each emotion in each corpus.
DEGRADED_CLIPS = 100


class DegradedEncoder(Encoder):
    """An encoder behind a degradation, which each clip seeds with its own samples.

    The ``description`` keys the cache, so it must hold every setting of the degradation.
    """

    def __init__(self, encoder: Encoder, degradation: Degradation, description: Any) -> None:
        self._encoder, self._degradation, self._description = encoder, degradation, description
        self.blocks, self.identity, self.clips_at_once = encoder.blocks, encoder.identity, encoder.clips_at_once

    def encode(self, speech: np.ndarray) -> Vectors:
        return self._encoder.encode(self._heard(speech))

    def encode_each(self, speeches: Sequence[np.ndarray]) -> Iterator[Vectors | AudioError]:
        return self._encoder.encode_each([self._heard(speech) for speech in speeches])

    def implementation(self) -> dict[str, Any]:
        code = [zlib.crc32(Path(str(module.__file__)).read_bytes()) for module in (augment, degrade)]
        return self._encoder.implementation() | {"degraded": [self._description, code]}

    def _heard(self, speech: np.ndarray) -> np.ndarray:
        return set_level(self._degradation(speech, np.random.default_rng(zlib.crc32(speech.data))))


def degraded(clips: pd.DataFrame, choice: EncoderChoice, degradation: Degradation, description: Any) -> FeatureSet:
    """The features of clips whose audio is on disk, heard through a degradation."""
    features = extract(clips, DegradedEncoder(open_encoder(choice), degradation, description))
    return replace(features, notes=()).made_by(choice)


def degraded_sample(clips: pd.DataFrame, choice: EncoderChoice) -> FeatureSet:
    """One degraded copy each of a fixed sample of clips. Fingerprints are hashes, so their order is a random one."""
    is_sampled = clips.groupby(["corpus", "emotion"])["fingerprint"].rank(method="first") <= DEGRADED_CLIPS
    return degraded(clips[is_sampled], choice, degrade.degrade, "for training")
