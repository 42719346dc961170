"""CREMA-D: ``1001_DFA_ANG_XX`` is actor, sentence, emotion and level."""

from pathlib import Path

import pandas as pd

from sercomp.corpora.corpus import Corpus, Rows, find_file, matching_audio
from sercomp.corpora.origins import GitHubCommit
from sercomp.corpora.table import standard_emotion

_VOTE_COLUMNS = {
    "A": "votes_angry",
    "D": "votes_disgusted",
    "F": "votes_fearful",
    "H": "votes_happy",
    "N": "votes_neutral",
    "S": "votes_sad",
}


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
    pattern = r"(1\d{3})_([A-Z]{3})_(ANG|DIS|FEA|HAP|NEU|SAD)_(?:LO|MD|HI|XX?)"
    for path, match in matching_audio(folder, pattern):
        actor, sentence, code = match.groups()
        clip = _mended(path.stem)
        yield {
            "id": clip,
            "path": path,
            "speaker": actor,
            "emotion": standard_emotion(code),
            "gender": genders.get(actor),
            "sentence": sentence,
            **votes.get(clip, {}),
        }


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
    ),
    request="Its authors ask every user to register on the form that is linked there.",
)
