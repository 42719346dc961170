import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

from sercomp.audio.decode import Recording, decode
from sercomp.audio.signature import SignatureIndex, read_signatures, signature_of, write_signatures


def signature(samples):
    return signature_of(Recording(samples.astype("f4"), 16_000))


@pytest.fixture(scope="module")
def index(voice):
    return SignatureIndex([signature(voice(seed, 2.5)) for seed in range(30)])


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.mp3", 8000, {"compression_level": 0.9}),
        ("a.ogg", 22_050, {"compression_level": 1}),
        ("a.ogg", 48_000, {"subtype": "OPUS", "compression_level": 0.95}),
        ("a.wav", 8000, {"subtype": "ULAW"}),
    ],
)
def test_a_delayed_quieter_stereo_copy_matches_only_its_original(voice, index, tmp_path, name, rate, options):
    samples = 0.3 * soxr.resample(np.pad(voice(7, 2.5), (4321, 16_000)), 16_000, rate)
    soundfile.write(tmp_path / name, np.stack([samples] * 2, axis=1), rate, **options)
    assert dict(index.matches(signature_of(decode(tmp_path / name)))) == {7: pytest.approx(1, abs=0.2)}


def test_a_cut_and_a_join_match_in_part(voice, index):
    assert dict(index.matches(signature(voice(3, 2.5)[9000:29_000]))) == {3: pytest.approx(0.5, abs=0.15)}
    assert set(dict(index.matches(signature(np.concatenate([voice(4, 2.5), voice(5, 2.5)]))))) == {4, 5}


def test_other_voices_match_nothing(voice, index):
    assert [match for seed in range(30, 60) for match in index.matches(signature(voice(seed)))] == []


@pytest.mark.parametrize("samples", [np.zeros(32_000), np.ones(1)])
def test_silence_is_a_copy_of_nothing(samples):
    assert list(SignatureIndex([signature(samples)]).matches(signature(samples[::-1]))) == []


def test_a_shared_beep_makes_no_copies(voice):
    beep = np.pad(0.1 * np.sin(np.arange(5000) * 0.4), 4000)
    one, other = (signature(np.concatenate([beep, voice(seed)])) for seed in (0, 1))
    assert list(SignatureIndex([one]).matches(other)) == []


def test_writing_a_corpus_replaces_only_that_corpus(tmp_path):
    for corpus, lengths in (("b", [1, 2]), ("a", [0, 3]), ("b", [4])):
        signatures = [np.arange(n, dtype=np.uint32) for n in lengths]
        clips = pd.DataFrame({"corpus": corpus, "id": "clip", "fingerprint": "f", "signature": signatures})
        write_signatures(tmp_path / "signatures.npz", clips)
    stored = read_signatures(tmp_path / "signatures.npz")
    assert list(stored["corpus"]) == ["a", "a", "b"]
    assert [list(words) for words in stored["signature"]] == [[], [0, 1, 2], [0, 1, 2, 3]]
