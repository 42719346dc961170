import os
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile

from sercomp.audio import decode as decoding
from sercomp.audio.decode import decode, is_media, read_blocks
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.errors import AudioError

VOICE = (harmonic_buzz(3) * 2**15).astype(np.int16)
SAMPLES = (VOICE / 2**15).astype(np.float32)


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "voice.wav", VOICE, 16_000)
    return tmp_path / "voice.wav"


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


@pytest.mark.parametrize(("suffix", "depth"), [("ogg", None), ("ogg", "OPUS"), ("wav", "PCM_U8")])
def test_lossy_formats_load_as_soundfile_reads_them(tmp_path, suffix, depth):
    soundfile.write(path := tmp_path / f"voice.{suffix}", SAMPLES, 16_000, depth)
    assert np.array_equal(decode(path).samples, soundfile.read(path, dtype="float32")[0])


def test_mp3_agrees_with_another_decoder_and_prints_nothing(tmp_path, capfd):
    soundfile.write(path := tmp_path / "voice.mp3", SAMPLES, 8000, compression_level=0.99, bitrate_mode="CONSTANT")
    whole, stretch = decode(path).samples, decode(path, 2, 3).samples
    assert capfd.readouterr().err == ""
    np.testing.assert_allclose(whole, soundfile.read(path)[0], atol=1e-4)
    assert np.array_equal(stretch, whole[16_000:24_000])


@pytest.mark.parametrize("size", [0, 1000, 0xFFFFFF, 10**9, 0x3FFFFFFF, 2 * 10**9, 0x7FFF0000, 0x7FFFF000, 2**32 - 37])
def test_a_wav_whose_header_was_never_finished_loads_whole(wav, size):
    assert np.array_equal(decode(with_sizes(wav, size + 36, size)).samples, SAMPLES)


def test_the_start_of_a_huge_wav_is_cut_short(wav):
    with pytest.raises(AudioError, match="cut short"):
        decode(with_sizes(wav, 3_123_456_036, 3_123_456_000))


def test_a_tag_after_a_wav_is_no_sound(wav):
    wav.write_bytes(wav.read_bytes() + b"ID3\3\0\0\0\0\x20\0" + bytes(4096))
    assert np.array_equal(decode(wav).samples, SAMPLES)


@pytest.mark.parametrize("format", ["WAV", "RF64", "W64", "AIFF", "AU", "CAF", "FLAC", "NIST"])
def test_joined_files_are_read_to_the_end(tmp_path, format):
    soundfile.write(path := tmp_path / "joined", VOICE, 16_000, "PCM_16", format=format)
    path.write_bytes(3 * path.read_bytes())
    assert np.array_equal(decode(path).samples, np.tile(SAMPLES, 3))


def test_a_playlist_cannot_bring_in_another_file(wav):
    (path := wav.with_name("list.mp4")).write_text("ffconcat version 1.0\nfile voice.wav\n")
    with pytest.raises(AudioError, match="not audio"):
        decode(path)


def test_media_are_known_by_their_content(wav):
    assert is_media(wav.rename(wav.with_name("recording")))
    for name, content in {"notes.txt": b"path,emotion\n" * 999, "bytes": np.random.default_rng(0).bytes(9999)}.items():
        wav.with_name(name).write_bytes(content)
        assert not is_media(wav.with_name(name))


def test_wav_needs_neither_av_nor_torch(wav):
    program = "import sys; from sercomp.audio.decode import decode; decode(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program, wav], capture_output=True, text=True, check=True).stdout
    assert not {"av", "torch", "librosa"} & set(loaded.split())


def test_a_channel_is_read_alone(tmp_path):
    soundfile.write(path := tmp_path / "call.wav", np.stack([VOICE, VOICE[::-1]], axis=1), 16_000)
    assert np.array_equal(decode(path, 1, 2, channel=2).samples, SAMPLES[::-1][16_000:32_000])
    for channel in (0, 3, 1.5):
        with pytest.raises(AudioError, match="the file has 2, counted from 1"):
            decode(path, channel=channel)


def test_the_mix_keeps_a_quiet_voice_but_not_hiss(tmp_path):
    first, reply = np.pad(SAMPLES, (0, 8000)), np.pad(SAMPLES[:8000] / 8, (len(SAMPLES), 0))
    hiss = np.random.default_rng(0).normal(0, 0.003, len(first))
    for other, expected in ((reply, first + reply), (hiss, first), (-first, first)):
        soundfile.write(path := tmp_path / "call.wav", np.stack([first, other], axis=1), 16_000, "FLOAT")
        np.testing.assert_allclose(decode(path).samples, expected, atol=1e-6)


@pytest.mark.parametrize("suffix", ["wav", "w64", "aiff", "au", "caf", "nist", "flac", "ogg", "mp3"])
def test_half_a_file_never_passes_for_the_whole(tmp_path, suffix):
    soundfile.write(path := tmp_path / f"voice.{suffix}", VOICE, 16_000)
    os.truncate(path, path.stat().st_size * 3 // 5)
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
        (lambda path: soundfile.write(path, VOICE[:0], 16_000), "no samples"),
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
