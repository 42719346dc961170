"""Whisper-small's layer 6 against stock transformers, on real clips under SERCOMP_DATA and all cores."""

import os
import tempfile

import numpy as np
import pandas as pd
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.audio.speech import load_speech
from sercomp.corpora.locate import clips_on_disk
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import DEFAULT_ENCODER, EncoderChoice
from sercomp.features.encoders.neural import pool, quiet_transformers
from sercomp.features.extract import extract
from sercomp.features.registry import open_encoder
from tests.benchmarks._timing import timed


def run(n_each=4):
    found = [clips for name in (*ACTED, "urdu") if len(clips := clips_on_disk(name))]
    if not found:
        print("Skipped: there is no audio under SERCOMP_DATA.")
        return
    clips = pd.concat([corpus.sample(n_each, random_state=7) for corpus in found])
    speech = [load_speech(path) for path in clips["path"]]
    seconds = sum(decode(path).seconds for path in clips["path"])
    encoder = open_encoder(EncoderChoice())
    encoder.encode(speech[0])
    with tempfile.TemporaryDirectory() as empty:
        before = os.environ.copy()
        os.environ["SERCOMP_CACHE"] = empty
        ours, features = timed(lambda: extract(clips, encoder))
        os.environ.clear()
        os.environ.update(before)
    print(f"{len(clips)} clips, {seconds:.0f} s of audio. Ours, from files: {seconds / ours:.1f} times real time")

    with quiet_transformers():
        model, front_end = WhisperModel.from_pretrained(DEFAULT_ENCODER).encoder, WhisperFeatureExtractor()

    @torch.inference_mode()
    def stock(clip):
        padded = front_end(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        return pool(model(padded, output_hidden_states=True).hidden_states[6][0, : -(-len(clip) // 320)]).numpy()

    theirs, expected = timed(lambda: np.array([stock(clip) for clip in speech]))
    print(f"Stock, padded, 12 layers, from ready speech: {theirs / ours:.1f} times as long")
    model.layers = model.layers[:6]
    shallow, _ = timed(lambda: [stock(clip) for clip in speech[:6]])
    print(f"Stock at equal depth: {shallow / 6 * len(speech) / ours:.1f} times as long")
    for name, centre in (("its own mean", features.X.mean(axis=0)), ("the stock mean", expected.mean(axis=0))):
        a, b = features.X - centre, expected - expected.mean(axis=0)
        cosine = ((a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).mean()
        print(f"Mean cosine to the stock features, ours centred on {name}: {cosine:.3f}")
