import numpy as np
import pytest
import soundfile
from scipy import signal

from sercomp.audio.augment import (
    Augmenter,
    add_noise,
    generated_noise,
    generated_room,
    read_sounds,
    reverberate,
    spec_augment,
    telephone,
)
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.errors import SercompError

rng_of = np.random.default_rng


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


@pytest.mark.parametrize("seed", range(8))
def test_noise_lands_at_the_asked_snr_also_when_short_or_mostly_silent(seed):
    rng, speech = rng_of(seed), harmonic_buzz()
    noise = np.pad(generated_noise(rng.integers(100, 40_000), rng), (0, 200_000 * (seed % 2)))
    snr = rng.uniform(-5, 30)
    added = add_noise(speech, noise, snr, rng) - speech
    assert decibels(speech) - decibels(added) == pytest.approx(snr, abs=0.01)


def test_reverberation_is_convolution_without_the_delay_before_the_direct_sound():
    speech, room = harmonic_buzz(0.3), generated_room(rng_of(0), 0.5)
    expected = np.convolve(speech, room)[: len(speech)]
    np.testing.assert_allclose(reverberate(speech, np.pad(room, (700, 0))), expected, atol=1e-5)


@pytest.mark.parametrize("seconds", [0.3, 0.7])
def test_a_generated_room_has_the_asked_decay_by_schroeders_integral(seconds):
    remaining = 10 * np.log10(np.cumsum(generated_room(rng_of(1), seconds)[:0:-1] ** 2)[::-1])
    fall = remaining[0] - remaining
    assert 3 * (np.argmax(fall > 25) - np.argmax(fall > 5)) / 16_000 == pytest.approx(seconds, rel=0.1)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_spec_augment_blanks_whole_rows_and_columns_of_the_spectrogram_and_leaves_the_rest(seed):
    hiss = rng_of(9).standard_normal(64_000).astype("f4")
    masked = spec_augment(hiss, rng_of(seed))
    before, after = (signal.spectrogram(x, nperseg=512, window="hann")[2] for x in (hiss, masked))
    blank = after < 0.01 * before
    rows, columns = blank.mean(axis=1) > 0.8, blank.mean(axis=0) > 0.8
    assert rows.any() and 0 < columns.mean() <= 0.3
    assert np.median((after / before)[~rows][:, ~columns]) == pytest.approx(1, abs=0.01)


def test_the_same_seed_gives_the_same_clip_at_the_same_length_and_level():
    speech, augment = harmonic_buzz(), Augmenter(chance=1)
    first, again, other = (augment(speech, rng_of(seed)) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    np.testing.assert_array_equal(speech, harmonic_buzz())
    assert first.shape == speech.shape and first.dtype == np.float32 and not np.allclose(first, other)
    assert -4 < decibels(first) - decibels(speech) < 0.01


def test_recorded_noise_is_resampled_and_used(tmp_path):
    (tmp_path / "deep").mkdir()
    soundfile.write(
        tmp_path / "deep" / "whine.WAV", 0.5 * np.sin(np.arange(44_100) * 2 * np.pi * 7000 / 44_100), 44_100
    )
    (tmp_path / "CREDITS.txt").write_text("someone")
    augment = Augmenter(read_sounds(tmp_path), snr_db=(0, 0), chance=1)
    spectra = [np.abs(np.fft.rfft(augment(harmonic_buzz(), rng_of(seed)))) for seed in range(5)]
    assert np.sum(spectra, axis=0).argmax() == pytest.approx(7000, abs=2)


def test_a_folder_without_usable_sounds_is_refused(tmp_path):
    with pytest.raises(SercompError, match="Found no audio"):
        read_sounds(tmp_path / "missing")
    soundfile.write(tmp_path / "mute.wav", np.zeros(800), 16_000)
    with pytest.raises(SercompError, match=r"mute\.wav: the recording is silent"):
        read_sounds(tmp_path)


@pytest.mark.parametrize(("hertz", "passes"), [(100, False), (500, True), (3000, True), (5000, False)])
def test_the_telephone_keeps_its_band(hertz, passes):
    tone = np.sin(2 * np.pi * hertz * np.arange(16000) / 16000)
    kept = telephone(tone)[4000:].std() / tone.std()
    assert kept > 0.95 if passes else kept < 0.01
