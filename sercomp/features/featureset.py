"""Clips and their features, kept row for row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sercomp.errors import SercompError
from sercomp.features.encoder import EncoderChoice


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Pooled features of some clips.

    Attributes:
        clips: The corpus table, with each recording's ``fingerprint``.
        blocks: A clips-by-features float32 array for each name, such as ``layer6.mean``.
        recipe: The encoder and preprocessing that made the features.
        notes: What a reader of the results must be told, such as clips that were skipped.
        origin: The encoder and the width of each block that it made, as `made_by` sets them.
    """

    clips: pd.DataFrame
    blocks: dict[str, np.ndarray]
    recipe: dict[str, Any]
    notes: tuple[str, ...] = ()
    origin: tuple[EncoderChoice, dict[str, int]] | None = None

    def __len__(self) -> int:
        return len(self.clips)

    def __repr__(self) -> str:
        return f"<FeatureSet: {len(self)} clips of {', '.join(self.corpora)}; {', '.join(self.blocks)}>"

    @cached_property
    def X(self) -> np.ndarray:
        """All blocks side by side."""
        arrays = list(self.blocks.values())
        return arrays[0] if len(arrays) == 1 else np.hstack(arrays)

    @property
    def y(self) -> np.ndarray:
        return self.column("emotion")

    @property
    def corpora(self) -> list[str]:
        return list(self.clips["corpus"].unique())

    @property
    def widths(self) -> dict[str, int]:
        return {name: block.shape[1] for name, block in self.blocks.items()}

    @property
    def encoder(self) -> EncoderChoice | None:
        """The encoder that made these features. None for a user's own, also when they replace or join an encoder's."""
        return self.origin[0] if self.origin and self.widths.items() <= self.origin[1].items() else None

    def made_by(self, encoder: EncoderChoice) -> "FeatureSet":
        return replace(self, origin=(encoder, self.widths))

    def column(self, name: str) -> np.ndarray:
        """A text column of the table as an array."""
        return self.clips[name].to_numpy(dtype=str)

    def take(self, rows: Any) -> "FeatureSet":
        """The clips at a boolean mask or at some positions."""
        rows = np.asarray(rows)
        blocks = {name: block[rows] for name, block in self.blocks.items()}
        return replace(self, clips=self.clips.iloc[rows].reset_index(drop=True), blocks=blocks)

    def where(self, **allowed: Any) -> "FeatureSet":
        """The clips whose columns hold the given values, as in ``where(corpus=["tess", "nemo"], gender="male")``."""
        matches = [self.clips[column].isin(np.atleast_1d(values)) for column, values in allowed.items()]
        return self.take(np.all(matches, axis=0))

    def with_blocks(self, *names: str) -> "FeatureSet":
        return replace(self, blocks={name: self.blocks[name] for name in names})


def require_one_recipe(parts: Sequence[FeatureSet]) -> None:
    """Refuse to mix features that were made in different ways."""
    for part in parts[1:]:
        differing = [key for key in parts[0].recipe | part.recipe if parts[0].recipe.get(key) != part.recipe.get(key)]
        if differing or list(part.blocks) != list(parts[0].blocks):
            raise SercompError(
                f"The features of {', '.join(parts[0].corpora)} and {', '.join(part.corpora)} differ in their "
                f"{' and '.join(differing) or 'layers'}, so they cannot be mixed. Extract both the same way."
            )


def concatenate(parts: Sequence[FeatureSet]) -> FeatureSet:
    """Stack feature sets that share a recipe."""
    require_one_recipe(parts)
    return FeatureSet(
        clips=pd.concat([part.clips for part in parts], ignore_index=True),
        blocks={name: np.vstack([part.blocks[name] for part in parts]) for name in parts[0].blocks},
        recipe=parts[0].recipe,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        origin=parts[0].origin if all(part.origin for part in parts) else None,
    )
