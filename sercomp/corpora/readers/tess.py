"""TESS: ``OAF_back_angry`` is speaker, word and emotion."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, matching_audio
from sercomp.corpora.origins import Dataverse
from sercomp.corpora.table import standard_emotion


def _rows(folder: Path) -> Rows:
    for path, match in matching_audio(folder, r"(OAF?|YAF)_([a-z]+)_(angry|disgust|fear|happy|neutral|ps|sad)"):
        speaker, word, code = match.groups()
        yield {
            "id": path.stem,
            "path": path,
            # OA_bite_neutral is a misspelt clip of OAF, not a third speaker.
            "speaker": "OAF" if speaker == "OA" else speaker,
            "emotion": "surprised" if code == "ps" else standard_emotion(code),
            "gender": "female",
            "sentence": word,
        }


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
