"""From raters' continuous traces of arousal and valence to a turn's ratings, and from those to an emotion."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sercomp.corpora.corpus import UNDECIDED, Rows

NEUTRAL_SHARE = 0.2
QUADRANT_RULE = (
    "emotions are derived from ratings: the fifth of turns nearest the corpus's mean is neutral, and the "
    "quadrants of arousal and valence stand for angry, happy, sad and calm."
)


def turn_rating(traces: Sequence[pd.Series], start: float, end: float) -> float:
    """The mean over raters of each one's mean between two times. A trace is indexed by seconds, in order."""
    return pd.Series([trace.loc[start:end].mean() for trace in traces], dtype=float).mean()


def with_emotions(rows: Iterable[dict[str, Any]]) -> Rows:
    """Give each row the emotion that its ``arousal`` and ``valence`` stand for, measured against all rows."""
    rows = list(rows)
    ratings = pd.DataFrame(rows, columns=["arousal", "valence"], dtype=float)
    rated = ratings.dropna()
    scores = (ratings - rated.mean()) / rated.std()
    distance = np.hypot(scores["arousal"], scores["valence"])
    aroused, pleased = scores["arousal"] > 0, scores["valence"] > 0
    rules = {
        UNDECIDED: distance.isna(),
        "neutral": distance <= distance.quantile(NEUTRAL_SHARE),
        "happy": aroused & pleased,
        "angry": aroused,
        "calm": pleased,
    }
    for row, emotion in zip(rows, np.select(list(rules.values()), list(rules), "sad").tolist(), strict=True):
        yield row | {"emotion": emotion}
