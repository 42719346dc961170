"""URDU: ``SM1_F10_A010`` is speaker with gender, file, and emotion with a running number."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sercomp.corpora.corpus import Corpus, matching_audio

_EMOTIONS = {"A": "angry", "H": "happy", "N": "neutral", "S": "sad"}


def _rows(folder: Path) -> Iterator[dict[str, Any]]:
    for path, match in matching_audio(folder, r"(S([MF])\d+)_F\d+_([AHNS])(\d+)"):
        speaker, gender, code, number = match.groups()
        yield {
            "id": path.stem,
            "path": path,
            "speaker": speaker,
            "emotion": _EMOTIONS[code],
            "gender": "male" if gender == "M" else "female",
            # Numbers 2k-1 and 2k are the halves of one segment.
            "segment": f"{code}{(int(number) + 1) // 2}",
        }


URDU = Corpus(
    name="urdu",
    title="URDU",
    language="Urdu",
    elicitation="spontaneous",
    n_clips=400,
    licence="research use only; no redistribution",
    credit="Latif et al. (2018)",
    source="https://github.com/siddiquelatif/URDU-Dataset",
    rows=_rows,
)
