"""Leave one corpus out with the tuned least-squares SVM (`full`) on each encoder's features. Every row trains and
tests on the same clips: a fixed random third of the benchmark clips of each corpus and emotion. The method has no
randomness here, so there is one seed. Hand-crafted sets have no layer.
"""

from collections.abc import Iterator

import pandas as pd

from sercomp.corpora.locate import read_corpus
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import POOLINGS, EncoderChoice, block_names
from sercomp.features.extract import extract
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import is_benchmark
from sercomp.features.registry import open_encoder

SEEDS = 1
SHARE = 1 / 3
CHOICES = (
    EncoderChoice("openai/whisper-small", (6,), "mean-std"),
    EncoderChoice("openai/whisper-base", (1, 2, 3, 4, 5, 6)),
    EncoderChoice("facebook/wav2vec2-base-960h", (0, 1, 2, 3, 4, 5, 6)),
    EncoderChoice("egemaps"),
    EncoderChoice("compare"),
    EncoderChoice("librosa"),
)


def study_clips(share: float = SHARE) -> pd.DataFrame:
    clips = pd.concat([read_corpus(name) for name in (*ACTED, "urdu")], ignore_index=True)
    clips = clips[clips["emotion"].isin(FOUR_EMOTIONS) & is_benchmark(clips)]
    return clips.groupby(["corpus", "emotion"]).sample(frac=share, random_state=0).sort_index()


def variants(choice: EncoderChoice, features: FeatureSet) -> Iterator[tuple[int | None, str, FeatureSet]]:
    """Each layer and pooling that one pass of an encoder has made."""
    if choice.layers is None:
        yield None, "functionals", features
    for layer in choice.layers or ():
        for pooling in POOLINGS:
            if set(blocks := block_names((layer,), pooling)) <= features.blocks.keys():
                yield layer, pooling, features.with_blocks(*blocks)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    clips, tables = study_clips(), []
    for choice in CHOICES:
        for layer, pooling, features in variants(choice, extract(clips, open_encoder(choice))):
            evaluation = evaluate(
                scenario="leave-one-out", methods="full", features=features, seeds=SEEDS, measure_gap=False
            )
            tables.append(evaluation.summary().assign(encoder=choice.name.split("/")[-1], layer=layer, pooling=pooling))
    columns = ["encoder", "layer", "pooling", "target", "access", "uar", "low", "high", "n_features"]
    yield "encoders", pd.concat(tables)[columns].astype({"layer": "Int64", "n_features": int})
