"""A few seconds of fine-tuning, to watch the machinery work. It saves nothing and scores nothing."""

import numpy as np
import pandas as pd
import soxr

from sercomp.audio.augment import Augmenter
from sercomp.audio.decode import SAMPLE_RATE
from sercomp.audio.speech import load_speech, set_level
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.corpora.locate import clips_on_disk
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.features.encoders.neural import NeuralEncoder
from sercomp.features.encoders.tuned import TRAINING
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.methods.neural.trainer import Trainer
from sercomp.tuning.trainable import TrainableEncoder


def generated_clips(n_speakers: int = 4, seconds: float = 1.0) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Buzzes labelled ``low`` or ``high`` by their pitch, two of each for every made-up speaker."""
    rng, rows, speech = np.random.default_rng(0), [], []
    for speaker in range(n_speakers):
        for label, pitch in [("low", 0.8), ("high", 1.25)] * 2:
            faster = pitch * rng.uniform(0.9, 1.1)
            speech.append(set_level(soxr.resample(harmonic_buzz(seconds * faster), SAMPLE_RATE * faster, SAMPLE_RATE)))
            rows.append({"corpus": "synthetic", "person": f"buzz{speaker}", "emotion": label})
    return pd.DataFrame(rows), speech


def practice_clips() -> tuple[pd.DataFrame, list[np.ndarray]]:
    """A few clips of EmoDB when it is on disk, and otherwise generated ones, whose corpus is ``synthetic``."""
    clips = clips_on_disk("emodb")
    if clips.empty or clips["emotion"][clips["emotion"].isin(FOUR_EMOTIONS)].nunique() < 2:
        return generated_clips()
    clips = clips[clips["emotion"].isin(FOUR_EMOTIONS)].groupby("emotion").head(6).reset_index(drop=True)
    return clips, [load_speech(path) for path in clips["path"]]


def tune_briefly(
    encoder: NeuralEncoder, clips: pd.DataFrame, speech: list[np.ndarray], plan: TrainingPlan
) -> pd.DataFrame:
    """Train the encoder in place on one-second crops, and return how far each weight matrix moved for its size."""
    trainable = TrainableEncoder(encoder, speech.__getitem__, Augmenter(), crop_seconds=1)
    matrices = {name: w for name, w in trainable.network.stock.named_parameters() if w.requires_grad and w.ndim > 1}
    before = {name: weight.detach().clone() for name, weight in matrices.items()}
    Trainer(trainable, clips.assign(role=TRAINING), plan).train()
    moved = [((matrices[name].detach() - old).norm() / old.norm()).item() for name, old in before.items()]
    return pd.DataFrame({"weights": [name.removesuffix(".weight") for name in before], "moved": moved})
