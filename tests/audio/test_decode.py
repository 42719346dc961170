import os
import shutil
import struct
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile

from sercomp.audio import decode as decoding
from sercomp.audio.decode import decode, duration, read_blocks
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.errors import AudioError

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
VOICE = (harmonic_buzz(3) * 2**15).astype(np.int16)
SAMPLES = (VOICE / 2**15).astype(np.float32)


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "voice.wav", VOICE, 16_000)
    return tmp_path / "voice.wav"


def converted(wav, name, options=""):
    command = ["ffmpeg", "-v", "error", "-i", wav, *options.split(), f"file:{wav.with_name(name)}"]
    subprocess.run(command, check=True)
    return wav.with_name(name)


def likeness(waveform):
    """The best correlation with the voice, allowing for an encoder's delay."""
    assert abs(len(waveform) - len(SAMPLES)) < 2400
    return np.correlate(waveform[:20_000], SAMPLES[:16_000]).max() / np.square(SAMPLES[:16_000]).sum()


def with_sizes(wav, riff, data):
    content = bytearray(wav.read_bytes())
    content[4:8], content[40:44] = struct.pack("<I", riff), struct.pack("<I", data)
    wav.write_bytes(content)
    return wav


@pytest.mark.parametrize(
    ("format", "depth"),
    [("WAV", "PCM_24"), ("WAV", "PCM_32"), ("WAV", "DOUBLE"), ("FLAC", "PCM_16"), ("AIFF", "PCM_16"), ("NIST", None)],
)
def test_lossless_formats_share_a_fingerprint_under_any_name(wav, format, depth):
    other = wav.with_name("other.wav")
    soundfile.write(other, SAMPLES if depth == "DOUBLE" else VOICE, 16_000, depth, format=format)
    assert np.array_equal(decode(other).samples, SAMPLES)
    assert decode(other).fingerprint() == decode(wav).fingerprint()


@pytest.mark.parametrize(("suffix", "depth"), [("mp3", None), ("ogg", None), ("ogg", "OPUS"), ("wav", "PCM_U8")])
def test_lossy_formats_load_as_soundfile_reads_them(tmp_path, suffix, depth):
    soundfile.write(path := tmp_path / f"voice.{suffix}", SAMPLES, 16_000, depth)
    assert np.array_equal(decode(path).samples, soundfile.read(path, dtype="float32")[0])


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("-a b;$(c):d.m4a", "-ar 44100 -ac 2"),
        ("film.mp4", "-f lavfi -i color=s=16x16:r=5:d=3 -c:v mpeg4"),
        ("film.avi", "-f lavfi -i color=s=16x16:r=5:d=3 -c:a pcm_s16le -ar 48000"),
        ("untagged.mp3", "-q:a 4 -write_xing 0"),
        ("unsized.flac", "-seekable 0"),
    ],
)
def test_what_libsndfile_cannot_read_whole_still_loads(wav, name, options):
    path = converted(wav, name, options)
    assert likeness(decode(path).resampled()) > 0.6
    assert decode(path, 1, 2.5).seconds == pytest.approx(1.5)
    assert duration(path) == pytest.approx(3, abs=0.25)


@needs_ffmpeg
def test_a_wav_whose_header_was_never_finished_loads_whole(wav):
    for riff, data in ((0, 0), (36, 0), (2**32 - 1, 2**32 - 1), (0x7FFFF024, 0x7FFFF000)):
        assert np.array_equal(decode(with_sizes(wav, riff, data)).samples, SAMPLES)


@needs_ffmpeg
def test_broken_video_is_named(wav):
    with pytest.raises(AudioError, match="no audio track"):
        decode(converted(wav, "mute.mp4", "-f lavfi -i color=s=16x16:r=5:d=1 -an -c:v mpeg4"))
    for path in (converted(wav, "a.m4a", "-movflags faststart"), converted(wav, "a.mkv", "-c:a flac")):
        os.truncate(path, path.stat().st_size // 2)
        with pytest.raises(AudioError, match="cut short"):
            decode(path)


@needs_ffmpeg
def test_a_playlist_cannot_bring_in_another_file(wav):
    (path := wav.with_name("list.mp4")).write_text("ffconcat version 1.0\nfile voice.wav\n")
    with pytest.raises(AudioError, match="not audio"):
        decode(path)


def test_without_ffmpeg_the_message_asks_for_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "a.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(100))
    with pytest.raises(AudioError, match="install ffmpeg"):
        decode(tmp_path / "a.m4a")


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "mp3"])
def test_half_a_file_never_passes_for_the_whole(tmp_path, suffix):
    soundfile.write(path := tmp_path / f"voice.{suffix}", VOICE, 16_000)
    os.truncate(path, path.stat().st_size // 2)
    for read in (decode, lambda path: list(read_blocks(path))):
        with pytest.raises(AudioError, match=r"cut short|corrupt"):
            read(path)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.mkdir(), "not a file"),
        (os.mkfifo, "not a file"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\n"), "git lfs pull"),
        (lambda path: path.write_text("<html>Not found</html>"), "corrupt"),
        (lambda path: soundfile.write(path, [0.1, np.nan], 16_000, "FLOAT"), "not numbers"),
        (lambda path: soundfile.write(path, VOICE[:0], 16_000), "no samples|ffmpeg"),
        (lambda path: soundfile.write(path, VOICE, 10), "under the limit"),
    ],
)
def test_an_unusable_file_gives_its_cause(tmp_path, make, cause):
    make(tmp_path / "a.wav")
    with pytest.raises(AudioError, match=cause):
        decode(tmp_path / "a.wav")


def test_times_cut_to_the_sample(wav):
    assert np.array_equal(decode(wav, 0.5, 2.25).samples, SAMPLES[8000:36_000])
    assert np.array_equal(decode(wav, np.nan, 1).samples, SAMPLES[:16_000])
    assert np.array_equal(decode(wav, 2, 3.2).samples, SAMPLES[32_000:])
    for times in ((500, 2250), (1, 2250), (3, None), (2, 1), (-1, 1)):
        with pytest.raises(AudioError, match="times"):
            decode(wav, *times)


def test_a_long_clip_is_refused_before_it_is_read_but_its_parts_load(tmp_path):
    soundfile.write(path := tmp_path / "long.flac", np.zeros(601 * 8000, np.int16), 8000)
    tracemalloc.start()
    with pytest.raises(AudioError, match=r"10 minutes.*start and end"):
        decode(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**6
    assert decode(path, 598, 600).seconds == 2


def test_many_channels_count_against_the_size_limit(tmp_path, monkeypatch):
    soundfile.write(path := tmp_path / "array.wav", np.tile(VOICE[:, None], 8), 16_000)
    assert np.array_equal(decode(path).samples, SAMPLES)
    monkeypatch.setattr(decoding, "MOST_CLIP_SAMPLES", 4 * len(VOICE))
    with pytest.raises(AudioError, match="over the limit"):
        decode(path)


@pytest.mark.parametrize(("suffix", "rate"), [("wav", 16_000), ("flac", 44_100), ("wav", 8000), ("mp3", 48_000)])
def test_blocks_join_into_the_whole_recording(tmp_path, suffix, rate):
    soundfile.write(path := tmp_path / f"voice.{suffix}", np.stack([SAMPLES, SAMPLES / 2], axis=1), rate)
    blocks = list(read_blocks(path, seconds=0.25))
    assert max(map(len, blocks)) < 0.4 * 16_000
    np.testing.assert_allclose(np.concatenate(blocks), decode(path).resampled(), atol=1e-5)
