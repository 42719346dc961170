"""Which source speakers train the encoder, which stop it, and which it never hears."""

import numpy as np
import pandas as pd

from sercomp.features.encoders.tuned import RESERVED, STOPPING, TRAINING
from sercomp.methods.splits import hold_out_speakers

RESERVED_SHARE = 0.3
STOPPING_SHARE = 0.15


def assign_roles(clips: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Add a ``role`` to each clip, the same for all clips of a speaker.

    Each corpus reserves at least two speakers where it has three, one for the intra-corpus test and one for the
    search's validation, and one where it has two. Of the others, some stop the training if one is left to train.
    """
    rng = np.random.default_rng([seed, 4])
    y, person, corpus = (clips[column].to_numpy(dtype=str) for column in ("emotion", "person", "corpus"))
    reserved = hold_out_speakers(y, person, corpus, RESERVED_SHARE, rng, fewest=2)
    stopping = np.zeros(len(clips), bool)
    stopping[~reserved] = hold_out_speakers(y[~reserved], person[~reserved], corpus[~reserved], STOPPING_SHARE, rng)
    return clips.assign(role=np.select([reserved, stopping], [RESERVED, STOPPING], TRAINING))
