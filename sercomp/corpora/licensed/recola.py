"""RECOLA: a recording per speaker, such as ``P16``, with its turns and six raters' traces in CSV files."""

from pathlib import Path

import pandas as pd

from sercomp.corpora.corpus import Corpus, Rows, audio_by_name, matching_files
from sercomp.corpora.licensed.ratings import QUADRANT_RULE, turn_rating, with_emotions
from sercomp.errors import SercompError


def _turns(folder: Path) -> Rows:
    audio = audio_by_name(folder)
    listings = {
        match.groups(): path for path, match in matching_files(folder, r"[^/]*(timings|arousal|valence)/(P\d+)\.csv")
    }
    for speaker in sorted({speaker for kind, speaker in listings if kind != "timings"}):
        if missing := [kind for kind in ("timings", "arousal", "valence") if (kind, speaker) not in listings]:
            raise SercompError(f"{folder} lacks the {missing[0]} file of {speaker}. Copy it from the RECOLA release.")
        traces = {
            scale: [trace for _, trace in _read(listings[scale, speaker]).set_index("time").items()]
            for scale in ("arousal", "valence")
        }
        for number, (start, end) in enumerate(_read(listings["timings", speaker])[["start", "stop"]].to_numpy(), 1):
            yield {
                "id": f"{speaker}_{number:03}",
                "path": audio.get(speaker),
                "speaker": speaker,
                "start": start,
                "end": end,
                **{scale: turn_rating(raters, start, end) for scale, raters in traces.items()},
            }


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep=";", dtype=float).rename(columns=str.strip)


RECOLA = Corpus(
    name="recola",
    title="RECOLA",
    language="French",
    elicitation="spontaneous",
    n_clips=None,
    licence="by agreement with its authors",
    credit="Ringeval et al. (2013)",
    source="https://diuf.unifr.ch/main/diva/recola/",
    rows=lambda folder: with_emotions(_turns(folder)),
    note=f"RECOLA's {QUADRANT_RULE}",
)
