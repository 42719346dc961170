"""Which encoder, and which of its layers, transfers best."""

from collections.abc import Iterator

import pandas as pd

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.features.encoder import POOLINGS, QUICK_ENCODER, EncoderChoice, block_names
from sercomp.features.extract import extract
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import read_clips
from sercomp.features.registry import open_encoder
from sercomp.studies.bias import probe_uar
from sercomp.studies.runner import CORPORA, Study
from sercomp.studies.tables import Tables, scores

SHARE = 1 / 3
CHOICES = (
    EncoderChoice(QUICK_ENCODER, (6,), "mean-std"),
    EncoderChoice("openai/whisper-base", (1, 2, 3, 4, 5, 6)),
    EncoderChoice("facebook/wav2vec2-base-960h", (0, 1, 2, 3, 4, 5, 6)),
    EncoderChoice("egemaps"),
    EncoderChoice("compare"),
    EncoderChoice("librosa"),
)


def _variants(choice: EncoderChoice, features: FeatureSet) -> Iterator[tuple[int | str | None, str, FeatureSet]]:
    """Each layer and pooling that one pass of an encoder has made."""
    if choice.layers is None:
        yield None, "functionals", features
    for layer in choice.layers or ():
        for pooling in POOLINGS:
            if set(blocks := block_names((layer,), pooling)) <= features.blocks.keys():
                yield layer, pooling, features.with_blocks(*blocks)


def _by_encoder(study: Study) -> Tables:
    clips = pd.concat([read_clips(name, FOUR_EMOTIONS, benchmark_only=True) for name in CORPORA], ignore_index=True)
    clips, tables = clips.groupby(["corpus", "emotion"]).sample(frac=SHARE, random_state=0).sort_index(), []
    for choice in CHOICES:
        for layer, pooling, features in _variants(choice, extract(clips, open_encoder(choice))):
            summary = study.evaluate(transfers=study.transfers(features)).summary()
            tables.append(summary.assign(encoder=choice.name.split("/")[-1], layer=layer, pooling=pooling))
    columns = ["encoder", "layer", "pooling", "target", "access", "uar", "low", "high", "n_features"]
    yield study.name, pd.concat(tables)[columns].astype({"layer": "Int64", "n_features": int})


def _by_layer(study: Study) -> Tables:
    tables = []
    for layer, _, features in _variants(EncoderChoice.of(study.encoder), study.features):
        evaluation = study.evaluate(transfers=study.transfers(features), keep_models=True)
        on_sources = {target: max(svm.validation_uar_.values()) for (target, _, _), svm in evaluation.models.items()}
        table = scores(evaluation).drop(columns="method")
        table.insert(0, "layer", layer)
        tables.append(table.assign(source_uar=table["target"].map(on_sources), probe_uar=probe_uar(features)))
    yield study.name, pd.concat(tables)


ENCODERS = Study(
    "encoders",
    """Leave one corpus out with the tuned least-squares SVM (`full`) on each encoder's features. Every row trains and
    tests on the same clips: a fixed random third of the benchmark clips of each corpus and emotion. The method has no
    randomness here, so there is one seed. Hand-crafted sets have no layer.""",
    _by_encoder,
    methods=["full"],
    seeds=1,
)
LAYERS = Study(
    "layers",
    """Leave one corpus out with the tuned least-squares SVM on each layer of Whisper-small, training and testing on
    the benchmark clips. source_uar is the score on left-out source corpora, by which a layer can be chosen without
    the target.""",
    _by_layer,
    methods=["full"],
    encoder=EncoderChoice(QUICK_ENCODER, layers=tuple(range(13))),
    benchmark="both",
    seeds=1,
)
