"""EmoDB: ``03a01Fa`` is speaker, sentence, emotion and take."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, find_file, named_clips
from sercomp.corpora.origins import Archive

_EMOTIONS = {"W": "angry", "L": "bored", "E": "disgusted", "A": "fearful", "F": "happy", "T": "sad", "N": "neutral"}
_MEN = {"03", "10", "11", "12", "15"}


def _recognised_shares(folder: Path) -> dict[str, float]:
    """The share of 20 listeners who recognised each clip's emotion."""
    listing = find_file(folder, "erkennung.txt")
    if listing is None:
        return {}
    rows = (line.split() for line in listing.read_text(encoding="latin-1").splitlines()[1:])
    return {Path(row[1]).stem: float(row[2].replace(",", ".")) / 100 for row in rows if len(row) >= 3}


def _rows(folder: Path) -> Rows:
    recognised = _recognised_shares(folder)
    for clip in named_clips(folder, r"(?P<speaker>\d\d)(?P<sentence>[ab]\d\d)(?P<emotion>[WLEAFTN])[a-z]", _EMOTIONS):
        gender = "male" if clip["speaker"] in _MEN else "female"
        yield clip | {"gender": gender, "recognised": recognised.get(clip["id"])}


EMODB = Corpus(
    name="emodb",
    title="EmoDB",
    language="German",
    elicitation="acted",
    n_clips=535,
    licence="CC BY 4.0",
    credit="Burkhardt et al. (2005)",
    source="https://zenodo.org/records/7447302",
    rows=_rows,
    origin=Archive("https://zenodo.org/records/7447302/files/emodb.zip", "md5:9d21362dbc5676ef3ab4745d83ced0db"),
)
