import numpy as np
import pytest
import soundfile
import soxr

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.audio.speech import keep_speech, load_speech
from sercomp.errors import AudioError
from sercomp.features.encoder import EncoderChoice
from sercomp.features.registry import open_encoder


def with_silence(samples, rate, rng):
    return np.pad(samples, rng.integers(rate, 4 * rate, 2))


CHANGES = {
    "20 dB quieter": lambda samples, rate, rng: samples / 10,
    "silence around": with_silence,
    "dead left channel": lambda samples, rate, rng: np.column_stack([0 * samples, samples]),
    "dead right channel": lambda samples, rate, rng: np.column_stack([samples, 0 * samples]),
    "opposite phase": lambda samples, rate, rng: np.column_stack([samples, -samples]),
}


@pytest.fixture(scope="module")
def encoder():
    return open_encoder(EncoderChoice("openai/whisper-tiny", precision="exact"))


@pytest.fixture(scope="module")
def originals(real_clips, encoder):
    corpora = ("emodb", "ravdess", "cremad", "tess", "nemo", "urdu")
    paths = [real_clips(name)["path"].sample(1, random_state=0).item() for name in corpora]
    return paths, np.array([encoder.encode(load_speech(path))["layer2.mean"] for path in paths])


@pytest.mark.parametrize("change", CHANGES)
def test_features_ignore_gain_silence_and_dead_channels(change, originals, encoder, tmp_path):
    paths, features = originals
    spread, rng = np.linalg.norm(features - features.mean(axis=0), axis=1).mean(), np.random.default_rng(0)
    for path, expected in zip(paths, features, strict=True):
        recording = decode(path)
        changed = CHANGES[change](recording.samples, recording.rate, rng)
        soundfile.write(tmp_path / "changed.wav", changed, recording.rate, "PCM_24")
        found = encoder.encode(load_speech(tmp_path / "changed.wav"))["layer2.mean"]
        assert np.linalg.norm(found - expected) < 0.01 * spread


def test_digital_silence_changes_no_sample(real_clips):
    waveform = decode(real_clips("emodb")["path"][0]).resampled()
    np.testing.assert_array_equal(keep_speech(np.pad(waveform, (12_345, 54_321))), keep_speech(waveform))


@pytest.mark.parametrize("corpus", ["emodb", "ravdess", "cremad", "tess", "nemo", "urdu"])
def test_hiss_around_a_clip_is_cut_off(corpus, real_clips):
    waveform = decode(real_clips(corpus)["path"][0]).resampled()
    hiss = np.random.default_rng(0).normal(0, waveform.std() / 300, 3 * SAMPLE_RATE)
    kept = keep_speech(np.concatenate([hiss, waveform, hiss]))
    # Of the six seconds, at most the margin of 0.2 s on each side may stay.
    assert -0.1 <= (len(kept) - len(keep_speech(waveform))) / SAMPLE_RATE <= 0.4


def test_a_long_pause_is_removed(real_clips):
    speech = load_speech(real_clips("emodb")["path"][0])
    twice = keep_speech(np.concatenate([speech, np.zeros(5 * SAMPLE_RATE, "f4"), speech]))
    assert len(twice) == pytest.approx(2 * len(speech), abs=0.8 * SAMPLE_RATE)


def test_a_very_high_voice_is_kept(real_clips):
    clips = real_clips("emodb").query("emotion == 'angry' and gender == 'female'")
    shriek = soxr.resample(load_speech(clips["path"].iloc[0]), SAMPLE_RATE, SAMPLE_RATE / 1.8)
    assert len(keep_speech(shriek)) > 0.9 * len(shriek)


@pytest.mark.parametrize(
    ("waveform", "cause"),
    [
        (np.zeros(SAMPLE_RATE), "silent"),
        (np.full(SAMPLE_RATE, 0.1), "silent"),
        (np.random.default_rng(0).normal(0, 0.1, 3 * SAMPLE_RATE), "no speech"),
        (np.sin(np.arange(2 * SAMPLE_RATE) * 0.2), "no speech"),
        (np.array([0.1, -0.1]), "no speech"),
    ],
)
def test_what_is_not_speech_is_refused(waveform, cause):
    with pytest.raises(AudioError, match=cause):
        keep_speech(waveform.astype("f4"))
