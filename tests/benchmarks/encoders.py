"""The neural encoders at their middle layer: against the stock transformers loop, and against the machine's peak.

HuBERT and WavLM have random weights at the base size, which costs what trained ones do.
"""

import math
import tempfile
import time

import numpy as np
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.audio.speech import load_speech
from sercomp.corpora.locate import clips_on_disk
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.neural import pool, quiet_transformers
from sercomp.features.encoders.products import linear
from sercomp.features.extract import on_all_cores
from sercomp.features.registry import open_encoder
from tests.benchmarks._timing import timed


def best_times(work, repeats=2):
    """The shortest wall-clock and processor seconds."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        times.append((timed(work)[0], time.process_time() - started))
    return np.min(times, axis=0)


def peak_flops(size=1536):
    """Float32 operations a second on all cores by the faster of MKL and oneDNN, and per second of processor time."""
    square, n_products = torch.randn(size, size), 2 * torch.get_num_threads()
    times = []
    for product in (square.matmul, torch.no_grad()(lambda rows: linear(rows, square))):
        times.append(best_times(lambda product=product: [product(square) for _ in range(n_products)], 3))
        times.append(best_times(lambda product=product: list(on_all_cores(product, [square] * n_products)), 3))
    return n_products * 2 * size**3 / np.min(times, axis=0)


def counted_flops(encoder, speech):
    """The operations in the matrix products, convolutions and attention that the encoder really runs."""
    attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    formula = {attention: lambda query, key, *_, **__: 4 * math.prod(query) * key[-2]}
    # The counter knows only torch's usual products.
    with (
        torch.no_grad(),
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        FlopCounterMode(display=False, custom_mapping=formula) as counter,
    ):
        for clip in speech:
            encoder.network(torch.tensor(clip))
    return counter.get_total_flops()


def stock_loop(model, speech, layer):
    hearing = transformers.Wav2Vec2FeatureExtractor()
    with torch.inference_mode():
        heard = (hearing(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values for clip in speech)
        return [pool(model(clip, output_hidden_states=True).hidden_states[layer][0]).numpy() for clip in heard]


def report(title, name, speech, peak):
    encoder = open_encoder(EncoderChoice(name, device="cpu"))
    (layer,), (block,), ours, theirs = encoder.layers, encoder.blocks, [], []
    encoder.encode(speech[0])
    times = best_times(lambda: ours.append([vectors[block] for vectors in on_all_cores(encoder.encode, speech)]))
    wall, processor = counted_flops(encoder, speech) / times / peak
    print(
        f"{title}, layer {layer}: {sum(map(len, speech)) / SAMPLE_RATE / times[0]:.1f} times real time; "
        f"{wall:.0%} of the peak ({processor:.0%} by processor time)"
    )
    if "whisper" not in name:
        model = transformers.AutoModel.from_pretrained(name).eval()
        wall, processor = best_times(lambda: theirs.append(stock_loop(model, speech, layer))) / times
        print(
            f"  the stock loop takes {wall:.2f} times as long ({processor:.2f} by processor time); "
            f"largest difference in a feature: {np.abs(np.subtract(ours[0], theirs[0])).max():.0e}"
        )


def run(n_clips=8):
    clips = clips_on_disk("emodb")
    if clips.empty:
        print("Skipped: there is no EmoDB under SERCOMP_DATA.")
        return
    # Longest first, so that in so short a run no core idles long at the end.
    speech = sorted(map(load_speech, clips["path"].sample(n_clips, random_state=7)), key=len, reverse=True)
    peak = peak_flops()
    print(
        f"Matrix-multiply peak: {peak[0] / 1e9:.0f} GFLOP/s on {torch.get_num_threads()} cores; {n_clips} EmoDB clips"
    )
    with quiet_transformers():
        for name in (
            "openai/whisper-tiny",
            "openai/whisper-base",
            "openai/whisper-small",
            "openai/whisper-medium",
            "facebook/wav2vec2-base-960h",
        ):
            report(name, name, speech, peak)
        for model_type in ("hubert", "wavlm"):
            with tempfile.TemporaryDirectory() as folder:
                transformers.AutoModel.from_config(transformers.AutoConfig.for_model(model_type)).save_pretrained(
                    folder
                )
                report(f"{model_type} base, random weights", folder, speech, peak)
