"""SEMAINE: a folder per session, with the user's microphone, word times, and a file per rater and scale."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from sercomp.corpora.corpus import Corpus, Rows, matching_audio, matching_files, require_file
from sercomp.corpora.licensed.ratings import QUADRANT_RULE, turn_rating, with_emotions


def _traces(session: Path, scale: str) -> list[pd.Series]:
    # TU marks a trace of the user; the operator has traces too.
    listings = matching_files(session, rf"[^/]*TU[^/]*D{scale}\.txt")
    return [
        pd.read_csv(path, sep=r"\s+", header=None, dtype=float).set_index(0)[1].sort_index() for path, _ in listings
    ]


def _turn_times(transcript: Path) -> Iterator[tuple[int, float, float]]:
    _, *pieces = re.split(r"---recording.*turn (\d+)-+", transcript.read_text(encoding="latin-1"))
    for number, lines in zip(pieces[::2], pieces[1::2], strict=True):
        if words := re.findall(r"(?m)^\s*(\d+)[ \t]+(\d+)[ \t]", lines):
            yield int(number), int(words[0][0]) / 1000, int(words[-1][1]) / 1000


def _turns(folder: Path) -> Rows:
    for transcript, _ in matching_files(folder, r"wordLevel_alignedTranscript[^/]*_user[^/]*"):
        session = transcript.parent
        traces = {"arousal": _traces(session, "A"), "valence": _traces(session, "V")}
        if not all(traces.values()):
            continue
        audio = next((path for path, _ in matching_audio(session, r"[^/]*User HeadMounted[^/]*")), None)
        recording = ElementTree.parse(require_file(session, "session.xml")).getroot().attrib["recording"]
        for number, start, end in _turn_times(transcript):
            yield {
                "id": f"{session.name}_{number:03}",
                "path": audio,
                "speaker": recording,
                "start": start,
                "end": end,
                **{scale: turn_rating(raters, start, end) for scale, raters in traces.items()},
            }


SEMAINE = Corpus(
    name="semaine",
    title="SEMAINE",
    language="English",
    elicitation="spontaneous",
    n_clips=None,
    licence="by agreement with its authors",
    credit="McKeown et al. (2012)",
    source="https://semaine-db.eu/",
    rows=lambda folder: with_emotions(_turns(folder)),
    note=(
        f"SEMAINE's {QUADRANT_RULE} Each recording counts as a speaker, so a user who came twice may be on "
        "both sides of a split inside SEMAINE."
    ),
)
