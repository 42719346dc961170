"""FAU Aibo: ``Mont_01_000_00`` is school, child, turn and chunk."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, audio_by_name, require_file

_EMOTIONS = {"A": "angry", "E": "emphatic", "N": "neutral", "P": "happy", "R": "other"}


def _rows(folder: Path) -> Rows:
    listing, audio = require_file(folder, "chunk_labels_5cl_corpus.txt"), audio_by_name(folder)
    for clip, code, confidence in filter(None, map(str.split, listing.read_text(encoding="latin-1").splitlines())):
        school, child, _, _ = clip.split("_")
        yield {
            "id": clip,
            "path": audio.get(clip),
            # Each school numbers its children from 1.
            "speaker": f"{school}_{child}",
            "emotion": _EMOTIONS[code],
            "label": code,
            "confidence": float(confidence),
            "school": school,
        }


AIBO = Corpus(
    name="aibo",
    title="FAU Aibo",
    language="German",
    elicitation="spontaneous",
    n_clips=None,
    licence="by agreement with FAU Erlangen-Nürnberg",
    credit="Steidl (2009)",
    source="the Pattern Recognition Lab of FAU Erlangen-Nürnberg",
    rows=_rows,
    note="FAU Aibo's positive clips count as happy.",
)
