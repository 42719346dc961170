"""What a user's own corpora share, however they are listed: the people who speak, and the ids of stretches."""

import pandas as pd

from sercomp.corpora.files import folded
from sercomp.corpora.table import clip_table


def own_table(name: str, clips: pd.DataFrame) -> pd.DataFrame:
    """The corpus table. Of the spellings of a speaker's name, the first counts."""
    people = people_of(clips["speaker"])
    clips = clips.assign(speaker=clips["speaker"].groupby(people).transform("first"), person=people)
    # All of a user's corpora share one prefix, so that a speaker who is named in two of them is one person.
    return clip_table(clips, name, people="manifest")


def people_of(speakers: pd.Series) -> pd.Series:
    """Each speaker's name in a form that outlasts letter case and Excel's lost zeros."""
    return speakers.map(folded).str.replace(r"^0*(\d+?)(?:\.0+)?$", r"\1", regex=True)


def stretch_names(clips: pd.DataFrame) -> pd.Series:
    """What tells a part of a file from the whole in a clip's id, such as ``@1.5-4``, or ``@1.5-4#2`` on a channel."""
    places = clips.reindex(columns=["start", "end", "channel"]).astype(float).fillna({"start": 0})
    names = [
        f"@{start:.12g}-{end:.12g}".removesuffix("nan").removesuffix("@0-") + f"#{channel:g}".removesuffix("#nan")
        for start, end, channel in places.to_numpy().tolist()
    ]
    return pd.Series(names, clips.index, dtype=str)
