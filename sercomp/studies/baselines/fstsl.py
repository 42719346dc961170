"""FSTSL against other subspaces, and against itself without each of its terms."""

from collections.abc import Mapping, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from sercomp.evaluation.protocol import CONTROL
from sercomp.evaluation.results import Evaluation
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.smile import SmileEncoder
from sercomp.methods.cfs import CorrelationSelector
from sercomp.methods.ensemble.feature_pool import most_correlated
from sercomp.methods.fstsl import FSTSL, SPARSITIES, fstsl
from sercomp.methods.selection.pipelines import random_subset
from sercomp.methods.subspaces import AlignedSubspace, DiscriminantSubspace, PrincipalSubspace
from sercomp.studies.runner import Sides, Study, with_X
from sercomp.studies.tables import Tables, compared, for_each_seed, means

SWEEPS = {"mmd": (0.001, 0.01, 0.1, 1, 10, 100), "sparsity": SPARSITIES, "graph": (0.001, 0.01, 0.1, 1, 10, 100)}
N_FILTERED = 768
_METHODS = {
    "subspace-alignment": AlignedSubspace(),
    "full": "full",
    "corpus-zscore": "corpus-zscore",
    "fstsl-sparsity-only": fstsl(mmd=0, graph=0),
    "fstsl-no-graph": fstsl(graph=0),
    "fstsl": "fstsl",
}


def feature_table(projection: FSTSL, transfer: Sides) -> pd.DataFrame:
    """For each feature: its correlation with emotion, how far the target moved it, and the length of its row."""
    sources, target = transfer
    ranking = CorrelationSelector(n_features=1).fit(sources.X, sources.y, sources.column("corpus"))
    shift = (target.X.mean(axis=0) - projection.mean_) / projection.scale_
    weight = np.linalg.norm(projection.projection_, axis=1)
    return pd.DataFrame({"relevance": ranking.relevance_, "shift": shift, "weight": weight})


def _compare(study: Study, transfers: Sequence[Sides]) -> tuple[dict[str, FSTSL], Tables]:
    """Run each method once, and the control of ``fstsl`` with every seed. Return each target's projection too."""
    once = study.evaluate(transfers=transfers, seeds=1, keep_models=True).where(method=list(study.methods))
    projections = {target: model[0] for (target, _, _), model in once.where(method="fstsl").models.items()}
    controls = [
        study.evaluate({CONTROL: random_subset(int(projection.get_support().sum()))}, [sides])
        for sides, projection in zip(transfers, projections.values(), strict=True)
    ]
    evaluation = Evaluation.join([for_each_seed(once, study.seeds), *controls])
    pairs = [("fstsl", other) for other in evaluation.methods if other != "fstsl"]
    # The last pair tells what the MMD term adds without the graph.
    return projections, compared(study.name, evaluation, [*pairs, ("fstsl-no-graph", "fstsl-sparsity-only")])


def _sensitivity(study: Study, transfers: Sequence[Sides], projections: Mapping[str, FSTSL]) -> pd.DataFrame:
    settings = {f"{weight} {value}": (weight, value) for weight, values in SWEEPS.items() for value in values}
    runs = []
    for sides, projection in zip(transfers, projections.values(), strict=True):
        with TemporaryDirectory() as memory:
            fixed: dict[str, Any] = {"sparsity": projection.sparsity_, "memory": memory}
            methods = {name: fstsl(**fixed | {weight: value}) for name, (weight, value) in settings.items()}
            runs.append(study.evaluate(methods, [sides], seeds=1).where(method=list(methods)))
    table = means(Evaluation.join(runs).summary())
    table = table.assign(**pd.DataFrame(settings.values(), table.index, ["weight", "value"]), method="fstsl")
    return table[["target", "method", "access", "uar", "low", "high", "weight", "value", "n_features"]]


def _on_whisper(study: Study) -> Tables:
    transfers, rows = list(study.transfers()), []
    projections, comparison = _compare(study, transfers)
    yield from comparison
    for target, projection in projections.items():
        kept = np.flatnonzero(projection.get_support())
        rows.append((target, projection.sparsity_, len(projection.objective_) - 1, len(kept), " ".join(map(str, kept))))
    yield "fstsl-features", pd.DataFrame(rows, columns=["target", "sparsity", "steps", "n_features", "columns"])
    yield "fstsl-sensitivity", _sensitivity(study, transfers, projections)


def _on_compare(study: Study) -> Tables:
    names = np.array(SmileEncoder(EncoderChoice.of(study.encoder)).feature_names)
    transfers, filtered_names = [], []
    for sources, target in study.transfers():
        kept = most_correlated(sources.X, sources.y, sources.column("corpus"), N_FILTERED)
        transfers.append((with_X(sources, sources.X.take(kept, axis=1)), with_X(target, target.X.take(kept, axis=1))))
        filtered_names.append(names[kept])
    projections, comparison = _compare(study, transfers)
    yield from comparison
    lengths = map(pd.Series, (np.linalg.norm(p.projection_, axis=1) for p in projections.values()), filtered_names)
    shares = pd.concat([own[own > 0] / own.sum() for own in lengths], axis=1)
    table = pd.DataFrame({"kept_for_targets": shares.count(axis=1), "weight": shares.fillna(0).mean(axis=1)})
    yield "fstsl-compare-features", table.nlargest(20, "weight").rename_axis("feature").reset_index()


ON_WHISPER = Study(
    "fstsl",
    """Leave one corpus out with FSTSL, its two ablations and library subspace methods on layer 6 of Whisper-small,
    training and testing on the benchmark clips. Each method chooses among seven candidates by letting each source
    play the target, and is run once; the random subset, of FSTSL's size, is drawn five times. The sensitivity table
    moves one weight at a time and leaves the others as they were in the comparison.""",
    _on_whisper,
    methods={"pca": PrincipalSubspace(), "lda": DiscriminantSubspace()} | _METHODS,
    benchmark="both",
)
ON_COMPARE = Study(
    "fstsl-compare",
    """Leave one corpus out with FSTSL and its ablations on openSMILE's ComParE features, training and testing on the
    benchmark clips. Every method starts from the 768 of the 6,373 features that correlate most with the sources'
    classes, and is run once; the random subset, of FSTSL's size, is drawn five times.""",
    _on_compare,
    methods=_METHODS,
    encoder="compare",
    benchmark="both",
)
