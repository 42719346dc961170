"""Leave one corpus out on the middle layer, 12, of Whisper-medium, training on all source clips and testing on the
benchmark clips, with five seeds. The recipes and the paper's selection are unchanged. Each recipe is paired with itself
on Whisper-small, and the selection with keeping all features.
"""

from collections.abc import Iterator

import pandas as pd

from sercomp.corpora.locate import read_corpus
from sercomp.evaluation.protocol import evaluate
from sercomp.features.encoder import DEFAULT_ENCODER
from sercomp.features.pack import LARGER_ENCODER
from sercomp.studies._runs import leads, scores
from sercomp.studies.recipes import ADAPTED, PLAIN

ON_SMALL = {PLAIN: f"{PLAIN} on Whisper-small", ADAPTED: f"{ADAPTED} on Whisper-small"}


def _predictions(encoder: str, methods: dict[str, str]) -> pd.DataFrame:
    return evaluate(
        scenario="leave-one-out", methods=methods, encoder=encoder, benchmark_only=True, measure_gap=False
    ).predictions


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    read_corpus("urdu")  # Without it the scenario would run on five corpora and replace a table of six.
    larger = _predictions(LARGER_ENCODER, {name: name for name in (PLAIN, ADAPTED, "generalization-ga")})
    yield "larger-encoder", scores(larger)
    smaller = _predictions(DEFAULT_ENCODER, {shown: name for name, shown in ON_SMALL.items()})
    pairs = [*ON_SMALL.items(), ("generalization-ga", PLAIN)]
    yield "larger-encoder-paired", leads(pd.concat([larger, smaller]), pairs)
