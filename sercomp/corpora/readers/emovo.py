"""EMOVO: ``tri-f1-n5`` is emotion, speaker with gender, and sentence."""

from pathlib import Path

from sercomp.corpora.corpus import GENDERS, Corpus, Rows, matching_audio

_EMOTIONS = {
    "rab": "angry",
    "gio": "happy",
    "neu": "neutral",
    "tri": "sad",
    "dis": "disgusted",
    "pau": "fearful",
    "sor": "surprised",
}


def _rows(folder: Path) -> Rows:
    for path, match in matching_audio(folder, rf"({'|'.join(_EMOTIONS)})-([fm]\d)-([a-z]\d)"):
        code, speaker, sentence = match.groups()
        yield {
            "id": path.stem,
            "path": path,
            "speaker": speaker,
            "emotion": _EMOTIONS[code],
            "gender": GENDERS[speaker[0].upper()],
            "sentence": sentence,
        }


EMOVO = Corpus(
    name="emovo",
    title="EMOVO",
    language="Italian",
    elicitation="acted",
    n_clips=588,
    licence="none stated; publish scores only",
    credit="Costantini et al. (2014)",
    source="its authors",
    rows=_rows,
)
