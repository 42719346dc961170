"""BanglaSER: named like RAVDESS, but with other codes for the emotions."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, matching_audio, refuse_audio

_EMOTIONS = ("happy", "sad", "angry", "surprised", "neutral")


def _rows(folder: Path) -> Rows:
    # BanglaSER has five emotions, each at one intensity.
    refuse_audio(folder, r"03-01-(0[125]-02|0[34]-01|0[678]-0[12])(-\d\d){3}", "RAVDESS", "BanglaSER")
    # Three files start with 01 for 03.
    for path, match in matching_audio(folder, r"0[13](-01-0([1-5])-0[12]-(0[123])-0[123]-(\d\d))"):
        name, code, sentence, actor = match.groups()
        yield {
            "id": f"03{name}",
            "path": path,
            "speaker": actor,
            "emotion": _EMOTIONS[int(code) - 1],
            "gender": "male" if int(actor) % 2 else "female",
            "sentence": sentence,
        }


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
