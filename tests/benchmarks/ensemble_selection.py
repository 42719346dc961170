"""A 40 by 40 ensemble from 3,072 features, which must take under 20 s and be 100 times as fast as refitting."""

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import fbeta_score
from sklearn.preprocessing import StandardScaler

from sercomp.features.encoder import QUICK_ENCODER, EncoderChoice
from sercomp.features.load import load_features
from sercomp.features.pack import PACKED_LAYERS
from sercomp.methods.ensemble import EnsembleSelection
from tests.benchmarks._timing import timed

SLICE = 25


def run():
    layers = EncoderChoice(QUICK_ENCODER, layers=PACKED_LAYERS)
    sources, target = load_features(["emodb", "ravdess", "tess"], layers), load_features("nemo", layers)

    def fit(strategy, **settings):
        groups = sources.column("corpus"), sources.column("person")
        return EnsembleSelection(strategy, **settings).fit(sources.X, sources.y, target.X, target.y.take, 100, *groups)

    print(f"{len(sources)} source clips by {sources.X.shape[1]} features, 100 labelled clips")
    print(f"first call, which compiles or loads the kernel: {timed(lambda: fit('random', n_filtered=8))[0]:.1f} s")
    seconds, fitted = timed(lambda: fit("random"))
    print(f"random labelling, one ensemble: {seconds:.1f} s (limit 20 s)")
    print(f"vote entropy, which first builds the baseline too: {timed(lambda: fit('vote-entropy'))[0]:.1f} s")

    scaler = StandardScaler().fit(sources.X)
    X, X_new = np.asfortranarray(scaler.transform(sources.X)), scaler.transform(target.X[fitted.labelled_])
    y, y_new = (np.searchsorted(fitted.classes_, labels) for labels in (sources.y, target.y[fitted.labelled_]))

    def refit_slice():
        for n_chosen in range(0, 40, 4):
            for candidate in range(SLICE):
                columns = [*fitted.committee_.features[0, :n_chosen], candidate]
                said = RidgeClassifier(fitted.penalty_ * len(y)).fit(X[:, columns], y).predict(X_new[:, columns])
                fbeta_score(y_new == 0, said == 0, beta=2)

    each = timed(refit_slice)[0] / (10 * SLICE)
    n_candidates = sum(range(3000, 3000 - 1600, -1))
    print(f"RidgeClassifier refitted per candidate: {1000 * each:.1f} ms each, timed on {10 * SLICE} candidates")
    print(f"all {n_candidates:,} would take {each * n_candidates / 3600:.1f} h: {each * n_candidates / seconds:,.0f} x")
