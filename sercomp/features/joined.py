"""Several encoders whose features stand side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sercomp.errors import AudioError
from sercomp.features.encoder import Encoder, EncoderChoice, Vectors, joined_blocks


class JoinedEncoder(Encoder):
    """Each part hears the same speech."""

    def __init__(self, choice: EncoderChoice, parts: Sequence[Encoder]) -> None:
        self.choice, self._parts = choice, parts
        self.blocks = tuple(joined_blocks([dict.fromkeys(part.blocks) for part in parts]))
        self.identity = {"joined": [part.identity for part in parts]}
        self.clips_at_once = max(part.clips_at_once for part in parts)

    def encode(self, speech: np.ndarray) -> Vectors:
        return joined_blocks([part.encode(speech) for part in self._parts])

    def encode_each(self, speeches: Sequence[np.ndarray]) -> Iterator[Vectors | AudioError]:
        for outcomes in zip(*(part.encode_each(speeches) for part in self._parts), strict=True):
            failures = [outcome for outcome in outcomes if isinstance(outcome, AudioError)]
            yield failures[0] if failures else joined_blocks(outcomes)

    def implementation(self) -> dict[str, Any]:
        return {"implementations": [part.implementation() for part in self._parts]}
