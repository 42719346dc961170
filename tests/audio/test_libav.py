"""Compressed audio and video, as the ffmpeg program writes them."""

import os
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from scipy import signal

from sercomp.audio import libav
from sercomp.audio.decode import decode, read_channels
from sercomp.errors import AudioError

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="the ffmpeg program writes these files")
RATE = 16_000
TIME = np.arange(4 * RATE) / RATE
SWEEP = (0.3 * signal.chirp(TIME, 200, 4, 3000)).astype("f4")
PICTURE = "-f lavfi -i color=s=16x16:r=25:d=6"


@pytest.fixture
def make(tmp_path):
    soundfile.write(tmp_path / "in.wav", SWEEP, RATE)

    def make(name, options="-i in.wav"):
        subprocess.run(["ffmpeg", "-v", "error", *options.split(), f"file:{name}"], cwd=tmp_path, check=True)
        return tmp_path / name

    return make


def time_of(second, waveform):
    """When the half second of the sweep that begins at ``second`` is heard."""
    return signal.correlate(waveform, SWEEP[round(second * RATE) :][: RATE // 2], "valid").argmax() / RATE


@pytest.mark.parametrize(
    ("name", "options", "first", "last"),
    [
        ("-a b;$(c):d,e.m4a", "-i in.wav -ar 44100 -ac 2", 0.5, 3),
        ("lossless.caf", "-i in.wav -c:a alac", 0.5, 3),
        ("opus.caf", "-i in.wav -ar 48000 -c:a libopus", 0.5, 3),
        ("untagged.mp3", "-i in.wav -ar 48000 -q:a 4 -write_xing 0", 0.5, 3),
        ("unsized.flac", "-i in.wav -seekable 0", 0.5, 3),
        ("film.avi", f"{PICTURE} -i in.wav -c:a pcm_s16le", 0.5, 3),
        ("late.mp4", f"{PICTURE} -itsoffset 2 -i in.wav -c:v mpeg4", 2.5, 5),
        ("late.mkv", f"{PICTURE} -itsoffset 2 -i in.wav -c:v mpeg4", 2.5, 5),
        ("late.ts", f"{PICTURE} -itsoffset 2 -i in.wav -output_ts_offset 5000", 2.5, 5),
        ("early.mp4", f"-itsoffset 2 {PICTURE} -i in.wav -c:v mpeg4 -vsync passthrough", 0.5, 3),
        ("gap.m4a", "-i in.wav -af asetpts=PTS+gte(T\\,2)*3/TB", 0.5, 6),
        ("gap.webm", "-i in.wav -af asetpts=PTS+gte(T\\,2)*3/TB", 0.5, 6),
    ],
)
def test_times_are_those_of_a_player(make, name, options, first, last):
    path = make(name, options)
    waveform = decode(path).resampled()
    assert [time_of(0.5, waveform), time_of(3, waveform)] == pytest.approx([first, last], abs=0.05)
    assert time_of(3, decode(path, last - 0.2, last + 0.7).resampled()) == pytest.approx(0.2, abs=0.05)


def test_an_edit_list_hides_what_was_cut_off(make):
    make("whole.m4a")
    assert time_of(3, decode(make("cut.m4a", "-ss 1.5 -i whole.m4a -c copy")).samples) == pytest.approx(1.5, abs=0.01)


def test_a_fast_sound_card_does_not_drift_from_the_picture(make):
    path = make("drift.mka", "-i in.wav -af asetnsamples=320,asetpts=0.9*PTS -c:a pcm_s16le")
    assert decode(path).seconds == pytest.approx(3.6, abs=0.13)


@pytest.mark.parametrize("suffix", ["ogg", "opus", "mp3", "aac", "ts", "m4a"])
def test_joined_files_of_other_rates_and_layouts_are_read_to_the_end(make, suffix):
    path, other = (
        make(f"a.{suffix}", "-i in.wav -t 2 -ar 48000"),
        make(f"b.{suffix}", "-ss 2 -i in.wav -ar 24000 -ac 2"),
    )
    path.write_bytes(path.read_bytes() + other.read_bytes())
    waveform = decode(path).resampled()
    assert [time_of(0.5, waveform), time_of(3.4, waveform)] == pytest.approx([0.5, 3.4], abs=0.2)


@pytest.mark.parametrize(("suffix", "options"), [("mp3", ""), ("mka", "-c:a flac"), ("ts", ""), ("m4a", "-aac_pns 0")])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_stretch_has_the_samples_of_the_whole(make, monkeypatch, suffix, options, copies):
    monkeypatch.setattr(libav, "_SEEK_AFTER_SECONDS", 0)
    monkeypatch.setattr(libav, "_MARK_EVERY_SECONDS", 0.5)
    path = make(f"a.{suffix}", f"-i in.wav -af asetpts=PTS+gte(T\\,2)/TB -ar 44100 {options}")
    path.write_bytes(copies * path.read_bytes())
    whole = decode(path).samples
    for first in np.random.default_rng(0).integers(len(whole) - 4410, size=8):
        stretch = decode(path, first / 44_100, (first + 4410) / 44_100).samples
        np.testing.assert_allclose(stretch, whole[first : first + 4410], atol=1e-4)


@pytest.mark.parametrize("name", ["tracks.mkv", "tracks.ogg"])
def test_further_tracks_are_further_channels(make, name):
    channels, _ = read_channels(make(name, "-i in.wav -ss 1 -i in.wav -map 0 -map 1 -ac:a:0 2"))
    assert [time_of(2, channel) for channel in channels.T] == pytest.approx([2, 2, 1], abs=0.05)


@pytest.mark.parametrize("name", ["a.m4a", "a.webm", "a.flv", "a.avi", "a.wma", "a.opus", "a.mp3"])
def test_half_a_file_is_cut_short(make, name):
    path = make(name, "-i in.wav -ar 48000 -c:a aac -movflags faststart" if name in "a.m4a a.flv" else "-i in.wav")
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(AudioError, match="cut short"):
        decode(path)


def test_a_tag_that_is_not_utf8_costs_nothing(make):
    path = make("tagged.avi", "-i in.wav -c:a pcm_s16le -metadata title=cafe")
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert decode(path).seconds == 4


def test_a_mute_video_is_named(make):
    with pytest.raises(AudioError, match="no audio track"):
        decode(make("mute.mp4", f"{PICTURE} -c:v mpeg4"))
