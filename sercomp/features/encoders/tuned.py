"""What a fine-tuned encoder remembers of its training, so that the protocol can keep it from being tested on that."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from sercomp.features.featureset import FeatureSet

#: The record lives in config.json under this key, so the weights cannot be opened without it.
CONFIG_KEY = "sercomp_tuning"
#: A clip trains, decides when to stop, is kept back for later tests, or is heard without its label.
TRAINING, STOPPING, RESERVED, UNLABELLED = "training", "stopping", "reserved", "unlabelled"


@dataclass(frozen=True)
class TuningRecord:
    """The history of a fine-tuned encoder.

    Attributes:
        base: The pretrained encoder.
        base_layers: How many layers that has. The tuned copy ends at the deepest of ``layers``.
        layers: The layers that were pooled for training, which are the tuned encoder's default.
        settings: The training plan and the augmentation.
        kept_step: The step whose weights were kept.
        run: A digest of everything that decided the weights.
        roles: For each role, the values of the columns ``corpus``, ``person`` and ``fingerprint``.
    """

    base: str
    base_layers: int
    layers: list[int | str]
    settings: dict[str, Any]
    kept_step: int
    run: str
    roles: dict[str, dict[str, list[str]]]

    @classmethod
    def of(cls, config: dict[str, Any]) -> "TuningRecord | None":
        """The record in a model's config.json, or None for an encoder that sercomp did not tune."""
        return cls(**config[CONFIG_KEY]) if CONFIG_KEY in config else None

    def mark(self, features: FeatureSet) -> FeatureSet:
        """Add the columns that the protocol's guards read.

        ``tuned_on`` marks speakers who trained the encoder or stopped it, ``tuning_source`` all that belongs to a
        corpus that did, and ``heard_unlabelled`` all that belongs to a corpus that it heard without labels.
        """
        clips = features.clips
        marks = {
            "tuned_on": self._matches(clips, (TRAINING, STOPPING), by_corpus=False),
            "tuning_source": self._matches(clips, (TRAINING, STOPPING, RESERVED), by_corpus=True),
            "heard_unlabelled": self._matches(clips, (UNLABELLED,), by_corpus=True),
        }
        return replace(features, clips=clips.assign(**marks))

    def _matches(self, clips: pd.DataFrame, roles: tuple[str, ...], by_corpus: bool) -> pd.Series:
        def known(column: str) -> list[str]:
            return [value for role in roles for value in self.roles.get(role, {}).get(column, [])]

        found = clips["person"].isin(known("person")) | clips["fingerprint"].isin(known("fingerprint"))
        if by_corpus:
            whole_names = [name.removesuffix("-partial") for name in known("corpus")]
            found |= clips["corpus"].str.removesuffix("-partial").isin(whole_names)
        # One known recording gives its speaker away under any new name.
        return clips["person"].isin(clips.loc[found, "person"])


def list_roles(clips: pd.DataFrame) -> dict[str, dict[str, list[str]]]:
    """The ``roles`` of a record, from a table with a ``role`` column."""
    return {
        role: {column: sorted(set(rows[column])) for column in ("corpus", "person", "fingerprint")}
        for role, rows in clips.groupby("role")
    }
