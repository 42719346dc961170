"""Read M4A, video and whatever else libsndfile cannot, through the ffmpeg program."""

import json
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sercomp.audio.stream import CORRUPT, CUT_SHORT, Stream
from sercomp.errors import AudioError

#: No playlist format is among these, so a file cannot make ffmpeg open another file or an address.
_CONTAINERS = "aac,ac3,aiff,amr,asf,avi,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,w64,wav,wv"
_LENGTH_IS_GUESSED = ("aac", "ac3", "amr", "mp3", "mpeg")
_OPTIONS = ("-v", "error", "-protocol_whitelist", "file", "-format_whitelist", _CONTAINERS)
#: ffmpeg reports these, leaves the samples out and still exits with 0.
_ENDED_EARLY = re.compile(rb"ended prematurely|partial file")
_LOST_SAMPLES = re.compile(rb"Error while decoding|Decoding error|Error submitting packet")


def open_ffmpeg(path: Path, start: float, cleanup: ExitStack) -> Stream:
    """Open the first audio track of a file at ``start`` seconds."""
    if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
        raise AudioError("the file is corrupt, or needs ffmpeg like M4A, video and some WAV and MP3; install ffmpeg")
    source = f"file:{path}"
    asked = ("-select_streams", "a:0", "-show_entries", "stream=sample_rate,channels:format=duration,format_name")
    probe = subprocess.run(["ffprobe", *_OPTIONS, *asked, "-of", "json", source], capture_output=True)
    if probe.returncode:
        raise AudioError(CORRUPT)
    facts = json.loads(probe.stdout)
    if not facts["streams"]:
        raise AudioError("the file has no audio track")
    track, container = facts["streams"][0], facts["format"]
    rate, n_channels = int(track.get("sample_rate", 0)), track.get("channels", 0)
    if not (rate and n_channels):
        raise AudioError(CORRUPT)

    seek = ("-ss", f"{start:.6f}") if start else ()
    output = ("-map", "0:a:0", "-ar", str(rate), "-ac", str(n_channels), "-f", "f32le", "-")
    # A file, because a pipe full of complaints would block ffmpeg.
    complaints = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    command = ["ffmpeg", "-nostdin", *_OPTIONS, *seek, "-i", source, *output]
    process = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=complaints))
    cleanup.callback(process.kill)

    def read(n_frames: int) -> np.ndarray:
        assert process.stdout
        samples = process.stdout.read(4 * n_channels * n_frames)
        if len(samples) < 4 * n_channels * n_frames:
            failed = process.wait()
            complaints.seek(0)
            said = complaints.read()
            if _ENDED_EARLY.search(said):
                raise AudioError(CUT_SHORT)
            if failed or _LOST_SAMPLES.search(said):
                raise AudioError(CORRUPT)
        return np.frombuffer(bytearray(samples), "<f4").reshape(-1, n_channels)

    name = container["format_name"].split(",")[0]
    seconds = float(container["duration"]) if "duration" in container and name not in _LENGTH_IS_GUESSED else None
    return Stream(name.upper(), rate, n_channels, seconds, read)
