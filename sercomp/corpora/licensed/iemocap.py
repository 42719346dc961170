"""IEMOCAP: ``Ses01F_impro01_M003`` is session, who wore the markers, dialog, and who speaks with the turn."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from sercomp.corpora.corpus import GENDERS, UNDECIDED, Corpus, Rows, audio_by_name, matching_files
from sercomp.corpora.table import standard_emotion

_EMOTIONS = {"exc": "happy", "fru": "frustrated", "oth": "other", "xxx": UNDECIDED}


def _rows(folder: Path, dialogs: str = "impro|script") -> Rows:
    audio = audio_by_name(folder)
    verdict = re.compile(rf"^\[.*\]\t((Ses\d\d)[FM]_(?:{dialogs})\w+_([FM])\d+)\t(\w+)\t\[(.*)\]", re.MULTILINE)
    for listing, _ in matching_files(folder, r"Ses\d\d[FM]_\w+\.txt"):
        for clip, session, gender, code, ratings in verdict.findall(listing.read_text(encoding="latin-1")):
            valence, arousal, dominance = map(float, ratings.split(","))
            yield {
                "id": clip,
                "path": audio.get(clip),
                "speaker": session + gender,
                "emotion": standard_emotion(code) or _EMOTIONS[code],
                "gender": GENDERS[gender],
                "label": code,
                "arousal": arousal,
                "valence": valence,
                "dominance": dominance,
            }


IEMOCAP = Corpus(
    name="iemocap",
    title="IEMOCAP",
    language="English",
    elicitation="scripted and improvised",
    n_clips=10_039,
    licence="by agreement with USC",
    credit="Busso et al. (2008)",
    source="https://sail.usc.edu/iemocap/",
    rows=_rows,
    note="IEMOCAP's excited clips count as happy.",
)
IEMOCAP_IMPRO = replace(
    IEMOCAP,
    name="iemocap-impro",
    elicitation="improvised",
    n_clips=4784,
    rows=partial(_rows, dialogs="impro"),
    part_of="iemocap",
)
