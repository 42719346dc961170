import numpy as np
import pytest
from scipy import signal

from sercomp.audio.decode import SAMPLE_RATE, decode, read_blocks
from sercomp.audio.speech import keep_speech
from sercomp.folders import data_folder
from sercomp.model.segments import LONGEST_SEGMENT_SECONDS, holds_speech, speech_segments

TIME = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
NOISE = np.random.default_rng(0).normal(0, 0.1, len(TIME))
HUM = 0.5 * np.sin(2 * np.pi * 50 * TIME) + 0.15 * np.sin(2 * np.pi * 150 * TIME)
SOUNDS = {
    "silence": 0 * TIME,
    "offset": 0 * TIME + 0.2,
    "white": NOISE,
    "brown": NOISE.cumsum() / 100,
    "tone": np.sin(2 * np.pi * 440 * TIME),
    "sweep": np.sin(2 * np.pi * 200 * TIME**2),
    "hum": HUM,
    "one sample": NOISE[:1],
}


@pytest.mark.parametrize("name", SOUNDS)
def test_generated_noise_is_no_speech(name):
    sound = SOUNDS[name].astype("f4")
    assert not holds_speech(sound)
    assert not list(speech_segments([sound, sound]))


def test_the_audio_path_alone_would_take_a_hum_for_speech():
    assert len(keep_speech(HUM.astype("f4"))) > SAMPLE_RATE


def test_real_noise_is_no_speech():
    paths = sorted((data_folder().parent / "noise").glob("*.ogg"))
    if not paths:
        pytest.skip("no noise folder beside SERCOMP_DATA")
    assert [path.name for path in paths if holds_speech(decode(path).resampled())] == []


def test_speech_is_speech_at_any_level_and_in_noise(voices):
    for voice in voices:
        assert holds_speech(voice / 1000)
        assert holds_speech(voice + (10 * voice.std() * NOISE[: len(voice)]).astype("f4"))


def test_speech_is_speech_in_a_bare_room_and_on_the_telephone(real_clips):
    if not (room := data_folder().parent / "rooms" / "EmptyApartmentBedroom.wav").exists():
        pytest.skip("no rooms folder beside SERCOMP_DATA")
    response, line = decode(room).resampled(), signal.butter(6, [300, 3400], "bandpass", fs=SAMPLE_RATE, output="sos")
    happy = [decode(path).resampled() for path in real_clips("emodb").query("emotion == 'happy'")["path"][::3]]
    assert np.mean([holds_speech(signal.fftconvolve(voice, response)) for voice in happy]) > 0.85
    assert all(holds_speech(signal.sosfilt(line, voice)) for voice in happy)


@pytest.mark.parametrize("block_seconds", [3, 30])
def test_each_utterance_is_found_once_wherever_the_blocks_end(voices, write, block_seconds):
    gains, pauses = [1, 0.05, 1, 1, 0.05, 1], [0, 1.5, 22, 1.2, 9, 2]
    parts = [part for voice, gain, pause in zip(voices, gains, pauses, strict=True) for part in (pause, gain * voice)]
    edges = np.cumsum([part if np.isscalar(part) else len(part) / SAMPLE_RATE for part in parts]).reshape(-1, 2)
    found = list(speech_segments(read_blocks(write("talk.wav", *parts), block_seconds)))
    np.testing.assert_allclose(found, edges, atol=0.35)


def test_unbroken_speech_is_cut_and_none_is_lost(voices, write):
    found = np.array(list(speech_segments(read_blocks(write("lecture.wav", *voices * 4)))))
    lengths = found[:, 1] - found[:, 0]
    assert lengths.max() <= LONGEST_SEGMENT_SECONDS
    assert (found[1:, 0] >= found[:-1, 1]).all()
    assert lengths.sum() > 0.97 * 4 * sum(map(len, voices)) / SAMPLE_RATE
