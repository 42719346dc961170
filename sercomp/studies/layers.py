"""Leave one corpus out with the tuned least-squares SVM on each layer of Whisper-small, training and testing on the
benchmark clips. source_uar is the score on left-out source corpora, by which a layer can be chosen without the target.
"""

from collections.abc import Iterator

import pandas as pd

from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.scenarios import ACTED, SCENARIOS
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.studies.bias import corpus_probe

SEEDS = 1


def layer_sweep(features: FeatureSet) -> pd.DataFrame:
    """A row for each target and each layer in ``features``, with the probe's skill at naming the corpus there."""
    tables = []
    for block in features.blocks:
        layer = features.with_blocks(block)
        summary = evaluate(
            scenario="leave-one-out", methods="full", features=layer, seeds=SEEDS, measure_gap=False
        ).summary()
        on_sources = {
            target: _best_validation_uar(layer.where(corpus=sources))
            for sources, (target,) in SCENARIOS["leave-one-out"]
            if target in layer.corpora
        }
        probe = corpus_probe(layer)
        table = summary[["target", "access", "uar", "low", "high"]].assign(
            source_uar=summary["target"].map(on_sources),
            probe_uar=(probe["named"] == probe["corpus"]).groupby(probe["corpus"]).mean().mean(),
        )
        table.insert(0, "layer", int(block.removeprefix("layer").removesuffix(".mean")))
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _best_validation_uar(sources: FeatureSet) -> float:
    return max(LeastSquaresSVM().fit(sources.X, sources.y, sources.column("corpus")).validation_uar_.values())


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    every_layer = EncoderChoice(layers=tuple(range(13)))
    yield "layers", layer_sweep(load_features([*ACTED, "urdu"], every_layer, benchmark_only=True))
