"""Every encoder against its oracle, and what all of them promise."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch
import transformers

from sercomp.audio.speech import load_speech
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.errors import AudioError, SercompError
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.neural import pool
from sercomp.features.extract import extract, on_all_cores
from sercomp.features.registry import HAND_CRAFTED, open_encoder

TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "conv_dim": [16] * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 4,
}
LARGE_STYLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
VARIANTS = {
    "wav2vec2-base": ("wav2vec2", {}),
    "wav2vec2-large": ("wav2vec2", LARGE_STYLE),
    "hubert-base": ("hubert", {}),
    "hubert-large": ("hubert", LARGE_STYLE),
    "hubert-odd": (
        "hubert",
        {"conv_pos_batch_norm": True, "feat_proj_layer_norm": False, "num_conv_pos_embeddings": 9, "conv_bias": True},
    ),
    "wavlm-base": ("wavlm", {}),
    "wavlm-large": ("wavlm", LARGE_STYLE | {"num_buckets": 16, "max_bucket_distance": 30}),
    "mms": ("wav2vec2", LARGE_STYLE | {"adapter_attn_dim": 4}),
    "w2v-bert": ("wav2vec2-bert", {"left_max_position_embeddings": 20}),
}


def save_tiny(folder, variant, auto=transformers.AutoModel):
    """Save a random model whose biases and gains are random too, so that leaving one out would show."""
    model_type, changes = VARIANTS[variant]
    torch.manual_seed(0)
    model = auto.from_config(transformers.AutoConfig.for_model(model_type, **TINY | changes)).eval()
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return model


def noisy_buzz(n_samples, seed=0):
    noise = np.random.default_rng(seed).normal(0.01, 0.01, n_samples)
    return (harmonic_buzz(n_samples / 16_000) + noise).astype("f4")


@torch.no_grad()
def stock_states(model, speech, do_normalize=True):
    if model.config.model_type == "wav2vec2-bert":
        hearing = transformers.SeamlessM4TFeatureExtractor()
        heard = hearing(speech, sampling_rate=16_000, return_tensors="pt", pad_to_multiple_of=None).input_features
    else:
        hearing = transformers.Wav2Vec2FeatureExtractor(do_normalize=do_normalize)
        heard = hearing(speech, sampling_rate=16_000, return_tensors="pt").input_values
    output = model.base_model(heard, output_hidden_states=True)
    return [states[0] for states in (*output.hidden_states[:-1], output.last_hidden_state)]


def open_any(name, folder):
    if name in VARIANTS:
        save_tiny(folder, name)
        name = str(folder)
    elif name in ("egemaps", "compare"):
        pytest.importorskip("opensmile")
    return open_encoder(EncoderChoice(name))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("layers", [(0,), (2, 1), (4,)])
def test_waveform_encoders_give_the_stock_models_layers(tmp_path, variant, layers):
    model = save_tiny(tmp_path, variant)
    encoder = open_encoder(EncoderChoice(str(tmp_path), layers, "mean-std", precision="exact"))
    assert not [name for name in encoder.network.state_dict() if f"encoder.layers.{max(layers)}." in name]
    for n_samples in (4000, 5200, *np.random.default_rng(0).integers(4000, 30_000, 3)):
        speech = noisy_buzz(n_samples)
        states, vectors = stock_states(model, speech), encoder.encode(speech)
        for layer in layers:
            for statistic in ("mean", "std"):
                expected = pool(states[layer], statistic)
                np.testing.assert_allclose(vectors[f"layer{layer}.{statistic}"], expected, atol=2e-5)


@pytest.mark.skipif(os.environ.get("SERCOMP_LARGE_MODELS") != "1", reason="needs SERCOMP_LARGE_MODELS=1")
def test_real_wav2vec2_gives_the_stock_models_layers(real_clips):
    name = "facebook/wav2vec2-base-960h"
    model = transformers.AutoModel.from_pretrained(name).eval()
    encoder = open_encoder(EncoderChoice(name, (0, 3, 6, 12), precision="exact"))
    for path in real_clips("emodb")["path"][:3]:
        speech = load_speech(path)
        states, vectors = stock_states(model, speech), encoder.encode(speech)
        for layer in encoder.layers:
            np.testing.assert_allclose(vectors[f"layer{layer}.mean"], pool(states[layer]), atol=1e-3)


@pytest.mark.skipif(os.environ.get("SERCOMP_LARGE_MODELS") != "1", reason="needs SERCOMP_LARGE_MODELS=1")
def test_real_wav2vec2_gives_nearly_its_exact_features_by_default(real_clips):
    speech = [load_speech(path) for path in real_clips("emodb")["path"].sample(8, random_state=0)]
    encoders = (open_encoder(EncoderChoice("facebook/wav2vec2-base-960h", precision=p)) for p in (None, "exact"))
    fast, exact = (np.array([v["layer6.mean"] for v in encoder.encode_each(speech)]) for encoder in encoders)
    fast, exact = fast - exact.mean(axis=0), exact - exact.mean(axis=0)
    assert ((fast * exact).sum(axis=1) / np.linalg.norm(fast, axis=1) / np.linalg.norm(exact, axis=1)).mean() > 0.99


def test_a_checkpoint_with_a_head_is_heard_as_its_preprocessor_says(tmp_path):
    model = save_tiny(tmp_path, "wavlm-large", transformers.AutoModelForCTC)
    standardising = open_encoder(choice := EncoderChoice(str(tmp_path), precision="exact"))
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(tmp_path)
    plain, speech = open_encoder(choice), noisy_buzz(8000)
    expected = pool(stock_states(model, speech, do_normalize=False)[2])
    np.testing.assert_allclose(plain.encode(speech)["layer2.mean"], expected, atol=2e-5)
    assert not np.allclose(standardising.encode(speech)["layer2.mean"], expected, atol=1e-3)
    assert plain.identity != standardising.identity
    (tmp_path / "preprocessor_config.json").write_text('{"do_normalize": fal')
    with pytest.raises(SercompError, match="not valid JSON"):
        open_encoder(choice)


@pytest.mark.parametrize("variant", ["wav2vec2-base", "wavlm-large", "w2v-bert"])
def test_gradients_are_the_stock_models_and_updates_reach_the_features(tmp_path, variant):
    model, speech = save_tiny(tmp_path, variant), noisy_buzz(8000)
    encoder = open_encoder(EncoderChoice(str(tmp_path)))
    before = encoder.encode(speech)["layer2.mean"]
    encoder.pooled([speech], encoder.network)[0][0][0].backward()
    pool(stock_states.__wrapped__(model, speech)[2])[0].backward()
    expected = dict(model.named_parameters())
    for name, parameter in encoder.network.stock.named_parameters():
        if expected[name].grad is not None:
            torch.testing.assert_close(parameter.grad, expected[name].grad, atol=1e-4, rtol=1e-3)

    for network in (encoder.network, model):
        torch.optim.SGD(network.parameters(), lr=0.1).step()
    encoder.weights_changed()
    after = encoder.encode(speech)["layer2.mean"]
    np.testing.assert_allclose(after, pool(stock_states(model, speech)[2]), atol=1e-4)
    assert not np.allclose(after, before, atol=1e-2)


EVERY_KIND = [
    "openai/whisper-tiny",
    "wav2vec2-base",
    "hubert-base",
    "wavlm-base",
    "w2v-bert",
    "librosa+openai/whisper-tiny:1-2",
    *HAND_CRAFTED,
]


@pytest.mark.parametrize("name", EVERY_KIND)
def test_features_are_the_same_alone_and_in_any_batch(tmp_path, name):
    encoder = open_any(name, tmp_path)
    clips = [noisy_buzz(n_samples, n_samples) for n_samples in (4000, 21_000, 7777, 12_000)]
    alone = [next(iter(on_all_cores(encoder.encode, [clip]))) for clip in clips]
    order = [3, 1, 0, 2, 2, 0]
    (together,) = on_all_cores(lambda batch: list(encoder.encode_each(batch)), [[clips[row] for row in order]])
    for row, vectors in zip(order, together, strict=True):
        for block in encoder.blocks:
            np.testing.assert_array_equal(vectors[block], alone[row][block])
    assert not np.allclose(alone[0][block], alone[1][block])


@pytest.mark.parametrize("name", ["hubert-base", "librosa"])
def test_extraction_gives_a_real_clip_the_same_features_in_other_company(tmp_path, monkeypatch, real_clips, name):
    encoder, clips = open_any(name, tmp_path / "model"), real_clips("emodb")[:20]
    together = extract(clips, encoder)
    monkeypatch.setenv("SERCOMP_CACHE", str(tmp_path / "other cache"))
    np.testing.assert_array_equal(extract(clips[2:3], encoder).X[0], together.X[2])


def vowel(hertz, seconds=1.0):
    time = np.arange(round(seconds * 16_000)) / 16_000
    return (0.05 * sum(np.sin(2 * np.pi * hertz * k * time) / k for k in range(1, 6))).astype("f4")


def named_features(name, speech):
    encoder = open_any(name, None)
    return dict(zip(encoder.feature_names, encoder.encode(speech)[name], strict=True))


@pytest.mark.parametrize("hertz", [80, 220, 600])
def test_librosa_measures_pitch_and_ignores_unvoiced_frames(hertz):
    noise = np.random.default_rng(0).normal(0, 0.05, 24_000).astype("f4")
    features = named_features("librosa", np.concatenate([vowel(hertz), noise]))
    for statistic in ("p10", "p90"):
        assert features[f"pitch.{statistic}"] == pytest.approx(12 * np.log2(hertz / 55), abs=0.2)


def test_librosa_measures_noise_and_gain():
    noise = np.random.default_rng(0).normal(0, 0.05, 16_000).astype("f4")
    quiet, loud = named_features("librosa", noise), named_features("librosa", 10 * noise)
    assert quiet["pitch.mean"] == 0
    assert quiet["centroid.p50"] == pytest.approx(4000, rel=0.02)
    assert quiet["crossings.p50"] == pytest.approx(0.5, abs=0.02)
    assert loud["energy.mean"] - quiet["energy.mean"] == pytest.approx(20, abs=0.01)


@pytest.mark.parametrize(
    ("name", "feature_set", "size"), [("egemaps", "eGeMAPSv02", 88), ("compare", "ComParE_2016", 6373)]
)
def test_the_standard_sets_are_opensmiles(name, feature_set, size):
    opensmile, speech = pytest.importorskip("opensmile"), noisy_buzz(16_000)
    expected = opensmile.Smile(opensmile.FeatureSet[feature_set]).process_signal(speech, 16_000).iloc[0]
    assert len(expected) == size
    assert named_features(name, speech) == expected.to_dict()


def test_a_peak_past_full_scale_does_not_wrap_round():
    loud = 15 * vowel(220)
    assert loud.max() > 1
    assert named_features("egemaps", loud) == named_features("egemaps", loud.clip(-1, 32767 / 32768))


@pytest.mark.filterwarnings("ignore:Segment too short")
def test_features_that_cannot_be_measured_are_refused_not_filled():
    with pytest.raises(AudioError, match="cannot be measured"):
        named_features("egemaps", vowel(220, 0.01))


@pytest.mark.parametrize("name", HAND_CRAFTED)
def test_hand_crafted_sets_refuse_layers_and_pooling(name):
    with pytest.raises(SercompError, match="Leave --layers out"):
        open_encoder(EncoderChoice(name.upper(), layers=(1,)))
    with pytest.raises(SercompError, match="Leave --pooling out"):
        open_encoder(EncoderChoice(name, pooling="mean-std"))


def test_missing_opensmile_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "opensmile", None)
    with pytest.raises(SercompError, match="pip install opensmile"):
        open_encoder(EncoderChoice("compare"))


@pytest.mark.parametrize("layer", [5, -1])
def test_a_wrong_layer_gets_the_range(tmp_path, layer):
    save_tiny(tmp_path, "hubert-base")
    with pytest.raises(SercompError, match=f"no layer {layer}. Choose from 0 to 4"):
        open_encoder(EncoderChoice(str(tmp_path), (1, layer)))


@pytest.mark.parametrize("model_type", ["bert", "home-made"])
def test_an_unsupported_architecture_gets_the_list(tmp_path, model_type):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type, "auto_map": {"AutoConfig": "own.Own"}}))
    with pytest.raises(SercompError, match=f"is a {model_type} model.*whisper, wav2vec2, hubert, wavlm"):
        open_encoder(EncoderChoice(str(tmp_path)))


def test_a_folder_that_is_missing_or_incomplete_is_explained(tmp_path):
    for folder in (tmp_path / "nowhere", tmp_path):
        with pytest.raises(SercompError, match=r"folder that holds its config\.json"):
            open_encoder(EncoderChoice(str(folder)))
    model = save_tiny(tmp_path, "wav2vec2-base")
    weights = {name: value for name, value in model.state_dict().items() if "layers.1.attention" not in name}
    model.save_pretrained(tmp_path, state_dict=weights)
    with pytest.raises(SercompError, match=r"lacks the weight encoder\.layers\.1"):
        open_encoder(EncoderChoice(str(tmp_path))).encode(noisy_buzz(4000))
    transformers.Wav2Vec2FeatureExtractor(sampling_rate=8000).save_pretrained(tmp_path)
    with pytest.raises(SercompError, match="expects 8000 Hz"):
        open_encoder(EncoderChoice(str(tmp_path)))
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(SercompError, match=r"model\.safetensors"):
        open_encoder(EncoderChoice(str(tmp_path)))


def test_a_hub_that_refuses_gets_a_remedy(tmp_path):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

        do_HEAD = do_GET

    # The hub's address is read once, on import, so this needs a process of its own.
    script = "from sercomp.features.registry import *; open_encoder(EncoderChoice('someone/model'))"
    with HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
        }
        ended = subprocess.run(
            [sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True
        )
        hub.shutdown()
    assert any("someone/model" in path for path in asked)
    assert "SercompError: Cannot load the encoder 'someone/model'. Check" in ended.stderr.splitlines()[-1]
