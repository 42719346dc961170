"""Preprocessed speech on disk, so that training neither repeats the audio path nor holds a corpus in memory."""

import numpy as np
import pandas as pd

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.features.encoder import Encoder
from sercomp.features.extract import cache_of, extract
from sercomp.features.featureset import FeatureSet
from sercomp.features.provenance import noted


class SpeechStore(Encoder):
    """An encoder whose one feature is a clip's duration, and which leaves the speech itself in the feature cache."""

    def __init__(self) -> None:
        self.blocks, self.identity = ("seconds",), {"architecture": "speech"}
        self._cache = cache_of(self)

    def encode(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        return {"seconds": np.array([len(speech) / SAMPLE_RATE], "f4"), "speech": speech}

    def add(self, clips: pd.DataFrame) -> FeatureSet:
        """Store the speech of the usable clips, and return those with their fingerprints."""
        return noted(extract(clips, self))

    def speech(self, fingerprint: str) -> np.ndarray:
        return self._cache.get(fingerprint)["speech"]

    def close(self) -> None:
        self._cache.close()
