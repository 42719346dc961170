"""BanglaSER: named like RAVDESS, but with other codes for the emotions."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, named_clips, refuse_audio

_EMOTIONS = {"1": "happy", "2": "sad", "3": "angry", "4": "surprised", "5": "neutral"}


def _rows(folder: Path) -> Rows:
    # BanglaSER has five emotions, each at one intensity.
    refuse_audio(folder, r"03-01-(0[125]-02|0[34]-01|0[678]-0[12])(-\d\d){3}", "RAVDESS", "BanglaSER")
    # Three files start with 01 for 03.
    pattern = r"0[13]-01-0(?P<emotion>[1-5])-0[12]-(?P<sentence>0[123])-0[123]-(?P<speaker>\d\d)"
    for clip in named_clips(folder, pattern, _EMOTIONS):
        # Actor 19 shares recordings with 13 and with 16, so no split may part them.
        person = "13" if clip["speaker"] in ("16", "19") else clip["speaker"]
        gender = "male" if int(clip["speaker"]) % 2 else "female"
        yield clip | {"id": "03" + clip["id"][2:], "person": person, "gender": gender}


BANGLA = Corpus(
    name="bangla",
    title="BanglaSER",
    language="Bangla",
    elicitation="acted",
    n_clips=1466,
    licence="CC BY 4.0",
    credit="Das et al. (2022)",
    source="https://data.mendeley.com/datasets/t9h6p943xy/5",
    rows=_rows,
    note="Its authors count 1,467 clips; the copy used here lacks a neutral one. Seven actors have no neutral clips.",
)
