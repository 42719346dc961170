import numpy as np
import pandas as pd
import pytest

from sercomp.tuning.roles import assign_roles


@pytest.mark.parametrize("seed", range(3))
def test_speakers_have_one_role_and_every_corpus_trains_and_keeps_two_back_where_it_can(seed):
    rows = [(f"c{n}", f"c{n}/{speaker}", emotion) for n in range(1, 13) for speaker in range(n) for emotion in "xy"]
    clips = assign_roles(pd.DataFrame(rows, columns=["corpus", "person", "emotion"]), seed)
    assert clips.groupby("person")["role"].nunique().max() == 1
    speakers = pd.crosstab(clips["corpus"].str[1:].astype(int), clips["role"]) // 2
    assert speakers["training"].min() >= 1
    assert (speakers["reserved"] >= np.minimum(speakers.index - 1, 2)).all()
    assert ((speakers["stopping"] > 0) == (speakers.index >= 4)).all()
