"""EMOVO: ``tri-f1-n5`` is emotion, speaker with gender, and sentence."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, named_clips

_EMOTIONS = {"rab": "angry", "gio": "happy", "tri": "sad", "pau": "fearful", "sor": "surprised"}


def _rows(folder: Path) -> Rows:
    pattern = rf"(?P<emotion>{'|'.join(_EMOTIONS)}|neu|dis)-(?P<speaker>(?P<gender>[fm])\d)-(?P<sentence>[a-z]\d)"
    return named_clips(folder, pattern, _EMOTIONS)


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
