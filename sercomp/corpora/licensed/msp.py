"""MSP-IMPROV and MSP-Podcast, which share their codes for the raters' vote."""

import re
from pathlib import Path

import pandas as pd

from sercomp.corpora.corpus import GENDERS, UNDECIDED, Corpus, Rows, audio_by_name, require_file

_EMOTIONS = {
    "A": "angry",
    "H": "happy",
    "N": "neutral",
    "S": "sad",
    "F": "fearful",
    "D": "disgusted",
    "U": "surprised",
    "C": "contemptuous",
    "O": "other",
    "X": UNDECIDED,
}
_RATINGS = {"A": "arousal", "V": "valence", "D": "dominance"}


def _improv_rows(folder: Path) -> Rows:
    """``MSP-IMPROV-S01A-F01-S-FM01`` is sentence with intended emotion, speaker, kind of recording, and turn."""
    listing, audio = require_file(folder, "Evaluation.txt", "Evalution.txt"), audio_by_name(folder)
    verdict = r"(?m)^UTD-(IMPROV-(S\d\d)[A-Z]-(([FM])\d\d)-([PRST])-\w+)\.avi;\s*(\w+);(.*)"
    for name, sentence, speaker, gender, kind, code, ratings in re.findall(verdict, listing.read_text("latin-1")):
        yield {
            "id": f"MSP-{name}",
            "path": audio.get(f"MSP-{name}"),
            "speaker": speaker,
            "emotion": _EMOTIONS[code],
            "gender": GENDERS[gender],
            # Only the read and the target turns speak the scenario's sentence.
            "sentence": sentence if kind in "RT" else None,
            "kind": kind,
            **{_RATINGS[scale]: float(value) for scale, value in re.findall(r"([AVD]):([^;]+)", ratings)},
        }


def _podcast_rows(folder: Path) -> Rows:
    listing, audio = require_file(folder, "labels_consensus.csv", "labels_concensus.csv"), audio_by_name(folder)
    for clip in pd.read_csv(listing, dtype=str).to_dict("records"):
        name, gender = Path(clip["FileName"]).stem, str(clip["Gender"]).lower()
        # An unknown speaker may be anyone, so such a clip could put one person on both sides of a split.
        if str(clip["SpkrID"]).isdigit():
            yield {
                "id": name,
                "path": audio.get(name),
                "speaker": clip["SpkrID"],
                "emotion": _EMOTIONS[clip["EmoClass"]],
                "gender": gender if gender in GENDERS.values() else None,
                "split": clip["Split_Set"],
                "arousal": float(clip["EmoAct"]),
                "valence": float(clip["EmoVal"]),
                "dominance": float(clip["EmoDom"]),
            }


MSP_IMPROV = Corpus(
    name="msp-improv",
    title="MSP-IMPROV",
    language="English",
    elicitation="improvised",
    n_clips=8438,
    licence="by agreement with the MSP laboratory",
    credit="Busso et al. (2017)",
    source="https://lab-msp.com/MSP/MSP-Improv.html",
    rows=_improv_rows,
)
MSP_PODCAST = Corpus(
    name="msp-podcast",
    title="MSP-Podcast",
    language="English",
    elicitation="spontaneous",
    n_clips=None,
    licence="by agreement with the MSP laboratory",
    credit="Lotfian and Busso (2019)",
    source="https://lab-msp.com/MSP/MSP-Podcast.html",
    rows=_podcast_rows,
    note="MSP-Podcast's clips of unknown speakers are left out, because no split could keep those speakers apart.",
)
