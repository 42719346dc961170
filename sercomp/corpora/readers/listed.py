"""Corpora whose emotions are their raters' votes, in files of labels."""

import re
from pathlib import Path

import pandas as pd

from sercomp.corpora.corpus import GENDERS, UNDECIDED, Rows
from sercomp.corpora.files import audio_by_name, matching_files, require_file
from sercomp.corpora.table import FOUR_EMOTIONS, standard_emotion

_IEMOCAP_CODES = {"exc": "happy", "fru": "frustrated", "oth": "other", "xxx": UNDECIDED}
_AIBO_CODES = {"A": "angry", "E": "emphatic", "N": "neutral", "P": "happy", "R": "other"}
_MSP_CODES = {name[0].upper(): name for name in (*FOUR_EMOTIONS, "fearful", "disgusted", "contemptuous", "other")}
_MSP_CODES |= {"U": "surprised", "X": UNDECIDED}
_SCALES = {"A": "arousal", "V": "valence", "D": "dominance"}


def iemocap(folder: Path, dialogs: str = "impro|script") -> Rows:
    """``Ses01F_impro01_M003`` is session, who wore the markers, dialog, and who speaks with the turn."""
    audio = audio_by_name(folder)
    verdict = re.compile(rf"^\[.*\]\t((Ses\d\d)[FM]_(?:{dialogs})\w+_([FM])\d+)\t(\w+)\t\[(.*)\]", re.MULTILINE)
    for listing, _ in matching_files(folder, r"Ses\d\d[FM]_\w+\.txt"):
        for clip, session, gender, code, ratings in verdict.findall(listing.read_text(encoding="latin-1")):
            yield {
                "id": clip,
                "path": audio.get(clip),
                "speaker": session + gender,
                "emotion": standard_emotion(code) or _IEMOCAP_CODES[code],
                "gender": GENDERS[gender],
                "label": code,
                **{_SCALES[scale]: float(value) for scale, value in zip("VAD", ratings.split(","), strict=True)},
            }


def msp_improv(folder: Path) -> Rows:
    """``MSP-IMPROV-S01A-F01-S-FM01`` is sentence with intended emotion, speaker, kind of recording, and turn."""
    listing, audio = require_file(folder, "Evaluation.txt", "Evalution.txt"), audio_by_name(folder)
    verdict = r"(?m)^UTD-(IMPROV-(S\d\d)[A-Z]-(([FM])\d\d)-([PRST])-\w+)\.avi;\s*(\w+);(.*)"
    for name, sentence, speaker, gender, kind, code, ratings in re.findall(verdict, listing.read_text("latin-1")):
        yield {
            "id": f"MSP-{name}",
            "path": audio.get(f"MSP-{name}"),
            "speaker": speaker,
            "emotion": _MSP_CODES[code],
            "gender": GENDERS[gender],
            # Only the read and the target turns speak the scenario's sentence.
            "sentence": sentence if kind in "RT" else None,
            "kind": kind,
            **{_SCALES[scale]: float(value) for scale, value in re.findall(r"([AVD]):([^;]+)", ratings)},
        }


def msp_podcast(folder: Path) -> Rows:
    listing, audio = require_file(folder, "labels_consensus.csv", "labels_concensus.csv"), audio_by_name(folder)
    for clip in pd.read_csv(listing, dtype=str).to_dict("records"):
        name, gender = Path(clip["FileName"]).stem, str(clip["Gender"]).lower()
        # An unknown speaker may be anyone, so such a clip could put one person on both sides of a split.
        if str(clip["SpkrID"]).isdigit():
            yield {
                "id": name,
                "path": audio.get(name),
                "speaker": clip["SpkrID"],
                "emotion": _MSP_CODES[clip["EmoClass"]],
                "gender": gender if gender in GENDERS.values() else None,
                "split": clip["Split_Set"],
                "arousal": float(clip["EmoAct"]),
                "valence": float(clip["EmoVal"]),
                "dominance": float(clip["EmoDom"]),
            }


def aibo(folder: Path) -> Rows:
    """``Mont_01_000_00`` is school, child, turn and chunk."""
    listing, audio = require_file(folder, "chunk_labels_5cl_corpus.txt"), audio_by_name(folder)
    for clip, code, confidence in filter(None, map(str.split, listing.read_text(encoding="latin-1").splitlines())):
        school, child, _, _ = clip.split("_")
        yield {
            "id": clip,
            "path": audio.get(clip),
            # Each school numbers its children from 1.
            "speaker": f"{school}_{child}",
            "emotion": _AIBO_CODES[code],
            "label": code,
            "confidence": float(confidence),
            "school": school,
        }
