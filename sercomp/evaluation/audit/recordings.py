"""Checks of the audio files, on the measurements of each clip."""

from collections.abc import Iterator
from pathlib import PurePath

import pandas as pd

from sercomp.audio.speech import PREPROCESSING
from sercomp.evaluation.audit.design import confound
from sercomp.evaluation.audit.findings import PROBLEM, WARNING, Finding, about_files, counted

SILENT_DBFS = -66
CLIPPED_SHARE = 0.001
_FORMATS = {"wav": "WAV|RF64|W64", "flac": "FLAC", "mp3": "MP3", "ogg": "OGG", "aif": "AIFF", "aiff": "AIFF"}
#: So many clips of one length, to the sample, were cut by the clock and not at pauses.
_FIXED_LENGTH_SHARE, _FIXED_LENGTH_CLIPS = 0.2, 10


def is_silent(clips: pd.DataFrame) -> pd.Series:
    return clips["peak_dbfs"] < SILENT_DBFS


def check_recordings(clips: pd.DataFrame) -> Iterator[Finding]:
    """Yield the findings on clips that could be read."""
    silent = clips.loc[is_silent(clips), "peak_dbfs"]
    yield about_files(
        "silence",
        PROBLEM,
        silent.map(lambda peak: f"peaks at {peak:.0f} dBFS" if peak > -150 else "digital silence"),
        f"There is nothing to hear in {counted(len(silent), 'clip')}.",
        "No clip is silent.",
    )
    shortest = PREPROCESSING.shortest_seconds
    short = clips.loc[clips["seconds"] < shortest, "seconds"]
    yield about_files(
        "short clips",
        PROBLEM,
        short.map("{:.3f} s".format),
        f"Extraction will skip {counted(len(short), 'clip')} of under {shortest} s.",
        f"Clips last {clips['seconds'].min():.1f} to {clips['seconds'].max():.1f} s.",
    )
    clipped = clips[(clips["clipped_share"] > CLIPPED_SHARE) & ~is_silent(clips)]
    emotions = ", ".join(f"{emotion} {n:,}" for emotion, n in clipped["emotion"].value_counts().items())
    yield about_files(
        "clipping",
        WARNING,
        clipped["clipped_share"].sort_values(ascending=False).map("{:.1%} of the samples are at the peak".format),
        f"The waveform is clipped in {counted(len(clipped), 'clip')} ({emotions}). A model can learn the distortion.",
        "No clip is clipped.",
    )
    yield _mixed("sample rates", clips["rate"].map("{:,.0f} Hz".format))
    if clips["rate"].nunique() > 1:
        yield confound(clips.astype({"rate": int}), "rate", "sample rate")
    yield _mixed("channels", clips["channels"].map(lambda n: counted(int(n), "channel")))
    yield _misnamed(clips)
    yield _fixed_lengths(clips)


def _mixed(check: str, values: pd.Series) -> Finding:
    counts = values.value_counts()
    mixture = ", ".join(f"{n:,} with {value}" for value, n in counts.items())
    odd = values[values != counts.index[0]]
    return about_files(check, WARNING, odd, f"The clips differ: {mixture}.", f"Every clip has {counts.index[0]}.")


def _misnamed(clips: pd.DataFrame) -> Finding:
    suffixes = pd.Series([PurePath(path).suffix.lower()[1:] for path in clips["path"].tolist()], clips.index)
    wrong = pd.Series(False, clips.index)
    for suffix, formats in _FORMATS.items():
        wrong |= (suffixes == suffix) & ~clips["format"].str.match(formats)
    return about_files(
        "formats",
        WARNING,
        (clips["format"] + " in a ." + suffixes + " file")[wrong],
        f"The extension hides another format in {counted(wrong.sum(), 'file')}. Other tools may fail on that.",
        "Every file holds what its extension says.",
    )


def _fixed_lengths(clips: pd.DataFrame) -> Finding:
    sharing = clips.groupby("seconds")["seconds"].transform("size")
    fixed = clips.loc[sharing >= max(_FIXED_LENGTH_SHARE * len(clips), _FIXED_LENGTH_CLIPS), "seconds"]
    lengths = " or ".join(f"{seconds:.3f}" for seconds in sorted(fixed.unique()))
    return about_files(
        "fixed lengths",
        WARNING,
        fixed.map("{:.3f} s".format),
        f"{len(fixed):,} of {len(clips):,} clips last exactly {lengths} s. They were padded, or cut from longer "
        "speech by the clock, in which case neighbours are parts of one utterance.",
        "The clips are not cut to fixed lengths.",
    )
