"""Preprocessed speech on disk, so that training neither repeats the audio path nor holds a corpus in memory."""

from contextlib import closing

import numpy as np
import pandas as pd

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.features.cache import FeatureCache
from sercomp.features.encoder import Encoder
from sercomp.features.extract import extract, recipe_of
from sercomp.features.featureset import FeatureSet
from sercomp.features.provenance import noted
from sercomp.folders import cache_folder


class SpeechStore(Encoder):
    """An encoder whose one feature is a clip's duration, and which leaves the speech itself in the feature cache."""

    def __init__(self) -> None:
        self.blocks, self.identity = ("seconds",), {"architecture": "speech"}
        self._cache = FeatureCache(cache_folder(), recipe_of(self))

    def encode(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        return {"seconds": np.array([len(speech) / SAMPLE_RATE], "f4"), "speech": speech}

    def add(self, clips: pd.DataFrame) -> FeatureSet:
        """Store the speech of the usable clips, and return those with their fingerprints."""
        return noted(extract(clips, self))

    def speech(self, fingerprint: str) -> np.ndarray:
        return self._cache.get(fingerprint)["speech"]

    def features(self, stored: FeatureSet, encoder: Encoder) -> FeatureSet:
        """What `extract` would give for clips that were added, without running the audio path again."""
        recipe, rows = recipe_of(encoder), []
        with closing(FeatureCache(cache_folder(), recipe)) as cache:
            for fingerprint in stored.clips["fingerprint"]:
                vectors = cache.get(fingerprint)
                if not vectors.keys() >= set(encoder.blocks):
                    cache.put(fingerprint, vectors := encoder.encode(self.speech(fingerprint)))
                rows.append(vectors)
        blocks = {name: np.stack([vectors[name] for vectors in rows]) for name in encoder.blocks}
        return FeatureSet(stored.clips, blocks, recipe, stored.notes)

    def close(self) -> None:
        self._cache.close()
