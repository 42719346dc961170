"""Checks of the audio files, on the measurements of each clip."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import pandas as pd

from sercomp.audio.speech import PREPROCESSING
from sercomp.evaluation.audit.design import confound
from sercomp.evaluation.audit.findings import PROBLEM, WARNING, Finding, about_files, counted, tally
from sercomp.evaluation.audit.shortcuts import check_shortcuts

SILENT_DBFS = -66
CLIPPED_SHARE = 0.001
_FORMATS = {"wav": "WAV|RF64|W64", "flac": "FLAC", "mp3": "MP3", "ogg": "OGG", "aif": "AIFF", "aiff": "AIFF"}
#: So many clips of one length, to the sample, were cut by the clock and not at pauses.
_FIXED_LENGTH_SHARE, _FIXED_LENGTH_CLIPS = 0.2, 10


def check_recordings(clips: pd.DataFrame) -> Iterator[Finding]:
    """Yield the findings on clips that could be read."""
    is_silent = clips["peak_dbfs"] < SILENT_DBFS
    yield _silence(clips.loc[is_silent, "peak_dbfs"])
    yield _short(clips["seconds"])
    yield _clipping(clips[~is_silent & (clips["clipped_share"] > CLIPPED_SHARE)])
    yield _mixed("sample rates", clips["rate"].map("{:,.0f} Hz".format))
    if clips["rate"].nunique() > 1:
        yield confound(clips.astype({"rate": int}), "rate", "sample rate")
    yield _mixed("channels", clips["channels"].map(lambda n: counted(int(n), "channel")))
    yield _misnamed(clips)
    yield _fixed_lengths(clips["seconds"])
    yield from check_shortcuts(clips[~is_silent])


def _silence(peaks: pd.Series) -> Finding:
    details = peaks.map(lambda peak: f"peaks at {peak:.0f} dBFS" if peak > -150 else "digital silence")
    fault = f"There is nothing to hear in {counted(len(peaks), 'clip')}."
    return about_files("silence", PROBLEM, details, fault, "No clip is silent.")


def _short(seconds: pd.Series) -> Finding:
    details = seconds[seconds < PREPROCESSING.shortest_seconds].map("{:.3f} s".format)
    fault = f"Extraction will skip {counted(len(details), 'clip')} of under {PREPROCESSING.shortest_seconds} s."
    otherwise = f"Clips last {seconds.min():.1f} to {seconds.max():.1f} s."
    return about_files("short clips", PROBLEM, details, fault, otherwise)


def _clipping(clipped: pd.DataFrame) -> Finding:
    details = clipped["clipped_share"].sort_values(ascending=False).map("{:.1%} of the samples are at the peak".format)
    fault = f"The waveform is clipped in {counted(len(clipped), 'clip')} ({tally(clipped['emotion'])}). "
    fault += "A model can learn the distortion."
    return about_files("clipping", WARNING, details, fault, "No clip is clipped.")


def _mixed(check: str, values: pd.Series) -> Finding:
    counts = values.value_counts()
    mixture = ", ".join(f"{n:,} with {value}" for value, n in counts.items())
    odd = values[values != counts.index[0]]
    return about_files(check, WARNING, odd, f"The clips differ: {mixture}.", f"Every clip has {counts.index[0]}.")


def _misnamed(clips: pd.DataFrame) -> Finding:
    suffixes, formats = clips["path"].map(lambda path: PurePath(path).suffix.lower()[1:]), clips["format"]
    wrong = [not re.match(_FORMATS.get(suffix, ""), found) for suffix, found in zip(suffixes, formats, strict=True)]
    details = (formats + " in a ." + suffixes + " file")[wrong]
    fault = f"The extension hides another format in {counted(len(details), 'file')}. Other tools may fail on that."
    return about_files("formats", WARNING, details, fault, "Every file holds what its extension says.")


def _fixed_lengths(seconds: pd.Series) -> Finding:
    fixed = seconds[seconds.map(seconds.value_counts()) >= max(_FIXED_LENGTH_SHARE * len(seconds), _FIXED_LENGTH_CLIPS)]
    lengths = " or ".join(f"{length:.3f}" for length in sorted(fixed.unique()))
    fault = f"{len(fixed):,} of {len(seconds):,} clips last exactly {lengths} s. They were padded, or cut from longer "
    fault += "speech by the clock, in which case neighbours are parts of one utterance."
    details = fixed.map("{:.3f} s".format)
    return about_files("fixed lengths", WARNING, details, fault, "The clips are not cut to fixed lengths.")
