import numpy as np
import pytest
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.audio.speech import load_speech
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.network import split_heads
from sercomp.features.encoders.whisper import Tail
from sercomp.features.registry import open_encoder

TINY = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def stock():
    """The oracle: the padded model, pooled over the real frames. Returns layers by features."""
    model, front_end = WhisperModel.from_pretrained(TINY).encoder, WhisperFeatureExtractor()

    @torch.no_grad()
    def encode(speech):
        padded = front_end(speech, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        frames = torch.cat(model(padded, output_hidden_states=True).hidden_states)[:, : -(-len(speech) // 320)].numpy()
        return ((frames - frames.mean(2, keepdims=True)) / np.sqrt(frames.var(2, keepdims=True) + 1e-5)).mean(1)

    return encode


@pytest.fixture(scope="module")
def encoder():
    return open_encoder(EncoderChoice(TINY, layers=(0, 1, 2, 3, 4), precision="exact"))


def test_the_reference_signal_itself_gives_the_stock_features(stock, encoder):
    errors = np.abs(list(encoder.encode(harmonic_buzz()).values()) - stock(harmonic_buzz()))
    assert errors[0].max() < 1e-4
    # Attention also sees the last of the clip's own silent frames, where the convolutions meet an edge.
    assert errors.mean(axis=1).max() < 0.01


def test_real_speech_gives_nearly_the_stock_features(stock, encoder, real_clips):
    speech = [load_speech(path) for path in real_clips("emodb")["path"].sample(8, random_state=0)]
    fast = np.array([encoder.encode(clip)["layer2.mean"] for clip in speech])
    slow = np.array([stock(clip)[2] for clip in speech])
    fast, slow = fast - fast.mean(axis=0), slow - slow.mean(axis=0)
    cosines = (fast * slow).sum(axis=1) / np.linalg.norm(fast, axis=1) / np.linalg.norm(slow, axis=1)
    assert cosines.mean() > 0.98


def test_stopping_early_changes_nothing(encoder):
    speech = harmonic_buzz(1.7)
    shallow = open_encoder(EncoderChoice(TINY, layers=(2,), precision="exact"))
    np.testing.assert_allclose(shallow.encode(speech)["layer2.mean"], encoder.encode(speech)["layer2.mean"], atol=1e-5)


def test_speech_past_thirty_seconds_counts(encoder):
    speech = harmonic_buzz(40)
    changed = np.concatenate([speech[: 31 * SAMPLE_RATE], speech[31 * SAMPLE_RATE :: 2].repeat(2)])
    assert np.abs(encoder.encode(speech)["layer2.mean"] - encoder.encode(changed)["layer2.mean"]).max() > 0.01


def test_a_range_of_layers_is_their_mean(encoder):
    speech = harmonic_buzz(0.7)
    each = encoder.encode(speech)
    ranged = open_encoder(EncoderChoice(TINY, ("1-3", "2"), precision="exact")).encode(speech)
    assert list(ranged) == ["layer1-3.mean", "layer2.mean"]
    np.testing.assert_allclose(ranged["layer1-3.mean"], sum(each[f"layer{n}.mean"] for n in (1, 2, 3)) / 3, atol=1e-5)


def test_the_pooled_tail_is_exact_for_the_typical_query():
    torch.manual_seed(0)
    query, (keys, values) = torch.randn(8), torch.randn(2, 200, 8)
    tail = Tail.of(query, keys, values, n_heads=2)

    def attended(keys, values, bias=None):
        heads = (split_heads(frames, 2) for frames in (query[None], keys, values))
        return torch.nn.functional.scaled_dot_product_attention(*heads, bias)

    pooled = tail.after(keys[:20], values[:20])
    assert len(pooled[0]) < 70
    torch.testing.assert_close(attended(*pooled), attended(keys, values))
