"""TESS: ``OAF_back_angry`` is speaker, word and emotion."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, named_clips
from sercomp.corpora.origins import Dataverse


def _rows(folder: Path) -> Rows:
    pattern = r"(?P<speaker>OAF?|YAF)_(?P<sentence>[a-z]+)_(?P<emotion>angry|disgust|fear|happy|neutral|ps|sad)"
    for clip in named_clips(folder, pattern, {"ps": "surprised"}):
        # OA_bite_neutral is a misspelt clip of OAF, not a third speaker.
        yield clip | {"speaker": "OAF" if clip["speaker"] == "OA" else clip["speaker"], "gender": "female"}


TESS = Corpus(
    name="tess",
    title="TESS",
    language="English",
    elicitation="acted",
    n_clips=2800,
    licence="CC BY-NC 4.0",
    credit="Pichora-Fuller and Dupuis (2020)",
    source="https://doi.org/10.5683/SP2/E8H2MF",
    rows=_rows,
    origin=Dataverse("https://borealisdata.ca", "10.5683/SP2/E8H2MF"),
)
