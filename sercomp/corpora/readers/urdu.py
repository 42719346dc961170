"""URDU: ``SM1_F10_A010`` is speaker with gender, file, and emotion with a running number."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, named_clips
from sercomp.corpora.origins import GitHubCommit

_EMOTIONS = {"A": "angry", "H": "happy", "N": "neutral", "S": "sad"}


def _rows(folder: Path) -> Rows:
    for clip in named_clips(folder, r"(?P<speaker>S(?P<gender>[MF])\d+)_F\d+_(?P<emotion>[AHNS])\d+", _EMOTIONS):
        # Numbers 2k-1 and 2k are the halves of one segment.
        half = clip["id"].split("_")[-1]
        yield clip | {"segment": f"{half[0]}{(int(half[1:]) + 1) // 2}"}


URDU = Corpus(
    name="urdu",
    title="URDU",
    language="Urdu",
    elicitation="spontaneous",
    n_clips=400,
    licence="research use only; no redistribution",
    credit="Latif et al. (2018)",
    source="https://github.com/siddiquelatif/URDU-Dataset",
    rows=_rows,
    origin=GitHubCommit(
        repository="siddiquelatif/URDU-Dataset",
        commit="4b546d4e0fa36d1c86c53a281631b2ab7ce2fdec",
        digest="32e7deb9cc76957f08750f5cb705c4357d94d383130dba53d11652fabeb334a2",
    ),
)
