"""Every precision against exact arithmetic, and what is kept on disk for it."""

import numpy as np
import pytest
import torch

from sercomp.audio.speech import load_speech
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.errors import SercompError
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders import preparation
from sercomp.features.encoders.int8 import Int8Product, quantise
from sercomp.features.encoders.products import as_matrix, cpu_precisions, multiply, patches
from sercomp.features.extract import cache_of, recipe_of
from sercomp.features.registry import open_encoder
from sercomp.folders import cache_folder

TINY = "openai/whisper-tiny"
FAST = cpu_precisions()[:-1]


def tiny(precision):
    return open_encoder(EncoderChoice(TINY, device="cpu", precision=precision))


@pytest.mark.parametrize(("width", "stride"), [(1, 1), (3, 2), (10, 5)])
@torch.no_grad()
def test_a_convolution_is_a_product_of_patches(width, stride):
    torch.manual_seed(0)
    conv, steps = torch.nn.Conv1d(4, 6, width, stride), torch.randn(37, 4)
    product = multiply(patches(steps, width, stride), as_matrix(conv.weight), conv.bias)
    torch.testing.assert_close(product, conv(steps.T).T)


@pytest.mark.skipif("int8" not in FAST, reason="the processor has no int8")
@pytest.mark.parametrize("seed", range(4))
def test_int8_is_close_despite_huge_channels_and_frames_and_no_row_changes_another(seed):
    torch.manual_seed(seed)
    matrix, bias, size = torch.randn(24, 64), torch.randn(24), torch.ones(64)
    size[:2] = 30
    sample, rows = torch.randn(2, 50, 64) * size + 5
    rows[0], rows[1], rows[2], rows[3] = 1000 * rows[0], 0, rows[2].abs() + 99, -rows[3].abs() - 99
    product = Int8Product(**quantise(matrix, bias, sample))
    result, expected = product(*product.quantised(rows)), rows @ matrix.T + bias
    assert ((result - expected).norm(dim=1) < 0.04 * ((rows - sample.mean(dim=0)) @ matrix.T).norm(dim=1)).all()
    assert torch.equal(product(*product.quantised(rows[7:8])), result[7:8])


@pytest.mark.parametrize("precision", FAST)
def test_each_precision_gives_nearly_the_exact_features(precision, real_clips):
    speech = [load_speech(path) for path in real_clips("emodb")["path"].sample(8, random_state=0)]
    fast, exact = (np.array([v["layer2.mean"] for v in tiny(p).encode_each(speech)]) for p in (precision, "exact"))
    fast, exact = fast - exact.mean(axis=0), exact - exact.mean(axis=0)
    assert ((fast * exact).sum(axis=1) / np.linalg.norm(fast, axis=1) / np.linalg.norm(exact, axis=1)).mean() > 0.99


def test_precisions_share_a_recipe_but_no_cache():
    fast, exact = tiny(FAST[0]), tiny("exact")
    assert recipe_of(fast) == recipe_of(exact)
    assert cache_of(fast).path != cache_of(exact).path


def test_prepared_weights_are_read_again_and_damaged_ones_are_made_anew(monkeypatch):
    first = tiny(None).encode(harmonic_buzz())["layer2.mean"]
    with monkeypatch.context() as patch:
        patch.delattr(preparation, "multiply")
        np.testing.assert_array_equal(tiny(None).encode(harmonic_buzz())["layer2.mean"], first)
    kept = max((cache_folder() / "encoders").glob("*/*"))
    kept.write_bytes(kept.read_bytes()[:5000])
    np.testing.assert_array_equal(tiny(None).encode(harmonic_buzz())["layer2.mean"], first)


def test_a_processor_without_the_instructions_takes_float32_and_refuses_int8(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert tiny(None).precision == "float32"
    with pytest.raises(SercompError, match=r"cannot compute in int8\. Choose from: float32, exact"):
        tiny("int8")
