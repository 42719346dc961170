"""Peak memory of extraction after 1,000 and after 10,000 clips, in a fresh process on Linux.

The model is a tiny random wav2vec 2.0, and the clips are different stretches of real EmoDB recordings.
"""

import multiprocessing
import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sercomp.corpora.locate import clips_on_disk


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(folder, sizes):
    import numpy as np
    import transformers

    from sercomp.features.encoder import EncoderChoice
    from sercomp.features.extract import extract
    from sercomp.features.registry import open_encoder

    os.environ["SERCOMP_CACHE"] = folder
    tiny = transformers.Wav2Vec2Config(
        hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=32, conv_dim=[8] * 7
    )
    transformers.AutoModel.from_config(tiny).save_pretrained(folder)
    encoder, rng = open_encoder(EncoderChoice(folder)), np.random.default_rng(0)
    clips = clips_on_disk("emodb").sample(max(sizes), replace=True, random_state=0)
    clips = clips.assign(start=rng.uniform(0.1, 0.4, len(clips)), end=rng.uniform(0.9, 1.1, len(clips)))
    for size in sizes:
        features = extract(clips[:size], encoder)
        print(
            f"{size:,} clips ({features.clips['fingerprint'].nunique():,} distinct and usable): "
            f"peak {peak_megabytes():.0f} MB, of which the features are {features.X.nbytes / 2**20:.1f} MB",
            flush=True,
        )


def run(sizes=(1000, 10_000)):
    if clips_on_disk("emodb").empty:
        print("Skipped: there is no EmoDB under SERCOMP_DATA.")
        return
    print("A tiny random wav2vec 2.0 on generated stretches of EmoDB, 0.5 to 1 s long", flush=True)
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        fresh.submit(measure, folder, sizes).result()
