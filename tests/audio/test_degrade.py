import numpy as np
import pytest

from sercomp.audio.degrade import CODECS, degrade, through_codec, varied_room
from sercomp.audio.synthesis import harmonic_buzz


@pytest.mark.parametrize("seconds", [0.25, 1.3])
def test_every_copy_differs_keeps_its_length_and_follows_its_seed(seconds):
    speech = harmonic_buzz(seconds)
    for seed in range(25):
        copy = degrade(speech, np.random.default_rng(seed))
        assert copy.shape == speech.shape
        assert 0.05 < np.abs(copy - speech).max() / np.abs(speech).max() < np.inf
        np.testing.assert_array_equal(copy, degrade(speech, np.random.default_rng(seed)))


@pytest.mark.parametrize("codec", CODECS)
def test_a_codec_keeps_the_voice_in_place_but_not_its_samples(codec):
    speech = harmonic_buzz()
    assert 0.6 < np.corrcoef(through_codec(speech, codec, np.random.default_rng(0)), speech)[0, 1] < 0.99999


def test_rooms_decay_and_span_their_stated_range():
    rooms = [varied_room(np.random.default_rng(seed)) for seed in range(30)]
    echoes_db = [20 * np.log10(np.linalg.norm(room[1:])) for room in rooms]
    assert -6 <= min(echoes_db) < -2 < 10 < max(echoes_db) <= 14
    assert all(room[-4000:].std() < 0.02 * room[1:4000].std() for room in rooms)
