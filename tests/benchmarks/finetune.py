"""A fine-tuning step of Whisper-tiny cut to layer 2, against the stock encoder on padded clips, cut likewise."""

import torch
from transformers import WhisperFeatureExtractor, WhisperForAudioClassification

from sercomp.audio.augment import Augmenter
from sercomp.book.demo import generated_clips
from sercomp.features.encoder import EncoderChoice
from sercomp.features.registry import open_encoder
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.methods.neural.trainer import Trainer
from sercomp.tuning.trainable import TrainableEncoder
from tests.benchmarks._timing import fastest, timed

NAME = "openai/whisper-tiny"


def stock_step(speech, labels):
    model = WhisperForAudioClassification.from_pretrained(NAME, encoder_layers=2, num_labels=2).train()
    optimiser, log_mel = torch.optim.AdamW(model.parameters(), 1e-4), WhisperFeatureExtractor()

    def step():
        batch = log_mel(speech, sampling_rate=16_000, return_tensors="pt").input_features
        model(batch, labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return timed(step)[0]


def run():
    clips, speech = generated_clips(n_speakers=4, seconds=2)
    stock = stock_step(speech, torch.tensor((clips["emotion"] == "high").to_numpy(int)))
    print(f"stock, padded to 30 s: {len(speech) / stock:.1f} two-second clips a second")
    for name, augmenter in (("sercomp", None), ("sercomp with augmentation", Augmenter())):
        encoder = TrainableEncoder(open_encoder(EncoderChoice(NAME, device="cpu")), speech.__getitem__, augmenter)
        steps = Trainer(encoder, clips.assign(role="training"), TrainingPlan(batch_size=len(speech))).steps()
        ours = fastest(steps.__next__, repeats=2)
        print(f"{name}: {len(speech) / ours:.1f} clips a second, {stock / ours:.1f} times as fast")
