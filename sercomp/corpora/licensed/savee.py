"""SAVEE: ``JE/sa03`` or ``JE_sa03`` is speaker, emotion and number."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, named_clips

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
    for clip in named_clips(folder, r"(?P<speaker>DC|JE|JK|KL)[/_](?P<emotion>[adfhn]|sa|su)\d\d", _EMOTIONS):
        yield clip | {"id": f"{clip['speaker']}_{clip['id'].split('_')[-1]}", "gender": "male"}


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
