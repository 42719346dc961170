"""SAVEE: ``JE/sa03`` or ``JE_sa03`` is speaker, emotion and number."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, matching_audio

_EMOTIONS = {
    "a": "angry",
    "d": "disgusted",
    "f": "fearful",
    "h": "happy",
    "n": "neutral",
    "sa": "sad",
    "su": "surprised",
}


def _rows(folder: Path) -> Rows:
    for path, match in matching_audio(folder, r"(DC|JE|JK|KL)[/_]([adfhn]|sa|su)(\d\d)"):
        speaker, code, number = match.groups()
        yield {
            "id": f"{speaker}_{code}{number}",
            "path": path,
            "speaker": speaker,
            "emotion": _EMOTIONS[code],
            "gender": "male",
        }


SAVEE = Corpus(
    name="savee",
    title="SAVEE",
    language="English",
    elicitation="acted",
    n_clips=480,
    licence="research use, after registering",
    credit="Haq and Jackson (2010)",
    source="https://cvssp.org/savee/Register.html",
    rows=_rows,
)
