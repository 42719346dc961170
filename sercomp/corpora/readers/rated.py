"""Corpora with raters' continuous traces of arousal and valence, from which each turn's emotion is derived."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from sercomp.corpora.corpus import UNDECIDED, Rows
from sercomp.corpora.files import audio_by_name, matching_audio, matching_files, require_file
from sercomp.errors import SercompError

_NEUTRAL_SHARE = 0.2
_SCALES = ("arousal", "valence")


def recola(folder: Path) -> Rows:
    """A recording per speaker, such as ``P16``, with its turns and six raters' traces in CSV files."""

    def table(kind: str, speaker: str) -> pd.DataFrame:
        if (kind, speaker) not in listings:
            raise SercompError(f"{folder} lacks the {kind} file of {speaker}. Copy it from the RECOLA release.")
        return pd.read_csv(listings[kind, speaker], sep=";", dtype=float).rename(columns=str.strip)

    audio, turns = audio_by_name(folder), []
    pattern = r"[^/]*(timings|arousal|valence)/(P\d+)\.csv"
    listings = {match.groups(): path for path, match in matching_files(folder, pattern)}
    for speaker in sorted({speaker for kind, speaker in listings if kind != "timings"}):
        times = table("timings", speaker)[["start", "stop"]].to_numpy()
        traces = [[trace for _, trace in table(scale, speaker).set_index("time").items()] for scale in _SCALES]
        for number, (start, end) in enumerate(times, 1):
            turns.append(_turn(f"{speaker}_{number:03}", audio.get(speaker), speaker, start, end, traces))
    return with_emotions(turns)


def semaine(folder: Path) -> Rows:
    """A folder per session, with the user's microphone, word times, and a file per rater and scale."""

    def trace(path: Path) -> pd.Series:
        return pd.read_csv(path, sep=r"\s+", header=None, dtype=float).set_index(0)[1].sort_index()

    turns = []
    for transcript, _ in matching_files(folder, r"wordLevel_alignedTranscript[^/]*_user[^/]*"):
        session = transcript.parent
        # TU marks a trace of the user; the operator has traces too.
        traces = [[trace(path) for path, _ in matching_files(session, rf"[^/]*TU[^/]*D{scale}\.txt")] for scale in "AV"]
        if not all(traces):
            continue
        audio = next((path for path, _ in matching_audio(session, r"[^/]*User HeadMounted[^/]*")), None)
        recording = ElementTree.parse(require_file(session, "session.xml")).getroot().attrib["recording"]
        _, *pieces = re.split(r"---recording.*turn (\d+)-+", transcript.read_text(encoding="latin-1"))
        for number, lines in zip(pieces[::2], pieces[1::2], strict=True):
            if words := re.findall(r"(?m)^\s*(\d+)[ \t]+(\d+)[ \t]", lines):
                start, end = int(words[0][0]) / 1000, int(words[-1][1]) / 1000
                turns.append(_turn(f"{session.name}_{int(number):03}", audio, recording, start, end, traces))
    return with_emotions(turns)


def _turn(
    name: str, path: Path | None, speaker: str, start: float, end: float, traces: list[list[pd.Series]]
) -> dict[str, Any]:
    """A turn's row, from the raters' traces of each scale."""
    ratings = {scale: turn_rating(raters, start, end) for scale, raters in zip(_SCALES, traces, strict=True)}
    return {"id": name, "path": path, "speaker": speaker, "start": start, "end": end, **ratings}


def turn_rating(traces: Sequence[pd.Series], start: float, end: float) -> float:
    """The mean over raters of each one's mean between two times. A trace is indexed by seconds, in order."""
    return pd.Series([trace.loc[start:end].mean() for trace in traces], dtype=float).mean()


def with_emotions(rows: Iterable[dict[str, Any]]) -> Rows:
    """Give each row the emotion that its ``arousal`` and ``valence`` stand for, measured against all rows."""
    rows = list(rows)
    ratings = pd.DataFrame(rows, columns=_SCALES, dtype=float)
    rated = ratings.dropna()
    scores = (ratings - rated.mean()) / rated.std()
    distance = np.hypot(scores["arousal"], scores["valence"])
    aroused, pleased = scores["arousal"] > 0, scores["valence"] > 0
    rules = {
        UNDECIDED: distance.isna(),
        "neutral": distance <= distance.quantile(_NEUTRAL_SHARE),
        "happy": aroused & pleased,
        "angry": aroused,
        "calm": pleased,
    }
    for row, emotion in zip(rows, np.select(list(rules.values()), list(rules), "sad").tolist(), strict=True):
        yield row | {"emotion": emotion}
