"""CREMA-D: ``1001_DFA_ANG_XX`` is actor, sentence, emotion and level."""

from pathlib import Path

import pandas as pd

from sercomp.corpora.corpus import Corpus, Rows, find_file, named_clips
from sercomp.corpora.origins import GitHubCommit

_EMOTIONS = ("angry", "disgusted", "fearful", "happy", "neutral", "sad")
#: The table of votes heads each emotion by its initial.
_VOTE_COLUMNS = {name[0].upper(): f"votes_{name}" for name in _EMOTIONS}


def _mended(clip: str) -> str:
    """Old copies have ``1040_ITH_SAD_X``, one letter short."""
    return clip + "X" if clip.endswith("_X") else clip


def _genders(folder: Path) -> dict[str, str]:
    listing = find_file(folder, "VideoDemographics.csv")
    if listing is None:
        return {}
    actors = pd.read_csv(listing, dtype=str)
    return dict(zip(actors["ActorID"], actors["Sex"].str.lower(), strict=True))


def _voice_votes(folder: Path) -> dict[str, dict[str, int]]:
    listing = find_file(folder, "tabulatedVotes.csv")
    if listing is None:
        return {}
    votes = pd.read_csv(listing, index_col=0)
    # Rows from 200001 are the votes of raters who saw the face.
    heard = votes[votes.index < 200_000].set_index("fileName").rename(index=_mended, columns=_VOTE_COLUMNS)
    return heard[list(_VOTE_COLUMNS.values())].to_dict("index")


def _rows(folder: Path) -> Rows:
    genders, votes = _genders(folder), _voice_votes(folder)
    pattern = r"(?P<speaker>1\d{3})_(?P<sentence>[A-Z]{3})_(?P<emotion>ANG|DIS|FEA|HAP|NEU|SAD)_(?:LO|MD|HI|XX?)"
    for clip in named_clips(folder, pattern):
        name = _mended(clip["id"])
        yield clip | {"id": name, "gender": genders.get(clip["speaker"])} | votes.get(name, {})


CREMAD = Corpus(
    name="cremad",
    title="CREMA-D",
    language="English",
    elicitation="acted",
    n_clips=7442,
    licence="ODbL 1.0, contents DbCL 1.0",
    credit="Cao et al. (2014)",
    source="https://github.com/CheyneyComputerScience/CREMA-D",
    rows=_rows,
    origin=GitHubCommit(
        repository="CheyneyComputerScience/CREMA-D",
        commit="1658cd342dff90010aa843eaeebd53610a08b1dc",
        digest="392aecdd9b9f7778fc2733aeb89cb1e55e9c6952f049e710d884c449ab7cb585",
        keep=r"AudioWAV/.+|VideoDemographics\.csv|processedResults/tabulatedVotes\.csv|LICENSE\.txt|README\.md",
        lfs_mirror="https://gitlab.com/cs-cooper-lab/crema-d-mirror/-/raw/main",
    ),
    request="Its authors ask every user to register on the form that is linked there.",
)
