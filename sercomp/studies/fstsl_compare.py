"""Leave one corpus out with FSTSL and its ablations on openSMILE's ComParE features, training and testing on the
benchmark clips. Every method starts from the 768 of the 6,373 features that correlate most with the sources' classes,
and is run once; the random subset, of FSTSL's size, is drawn five times.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.smile import SmileEncoder
from sercomp.features.load import load_features
from sercomp.methods.subspaces import AlignedSubspace
from sercomp.studies._fstsl import compare_on, comparison_tables, filtered
from sercomp.studies._runs import leaving_one_out
from sercomp.studies.fstsl import ablations

N_FILTERED = 768


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    names = np.array(SmileEncoder(EncoderChoice("compare")).feature_names)
    compared, kept = [], []
    for whole in leaving_one_out(load_features([*ACTED, "urdu"], "compare", benchmark_only=True)):
        transfer, columns = filtered(whole, N_FILTERED)
        projection, predictions = compare_on(transfer, {"subspace-alignment": AlignedSubspace()} | ablations())
        compared.append(predictions)
        lengths = pd.Series(np.linalg.norm(projection.projection_, axis=1), names[columns])
        kept.append(lengths[lengths > 0] / lengths.sum())
    yield from comparison_tables("fstsl-compare", pd.concat(compared))
    shares = pd.concat(kept, axis=1)
    table = pd.DataFrame({"kept_for_targets": shares.count(axis=1), "weight": shares.fillna(0).mean(axis=1)})
    yield "fstsl-compare-features", table.nlargest(20, "weight").rename_axis("feature").reset_index()
