"""Supervised adaptation and the reject option, each beside the usual way to get the same answer."""

import numpy as np
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from sercomp import load_features
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.hinge import HingeSVM
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.rejection import coverage_curve, sgr_threshold
from sercomp.methods.supervised import AdaptiveSVM, IncrementalSVM
from tests.benchmarks._timing import fastest, timed


def compare(work, ours, usual):
    print(f"{work}: {1000 * ours:.1f} ms against {1000 * usual:.0f} ms, {usual / ours:.1f} times as fast")


def liblinear(svm, X, y, weights):
    clips = svm.embed(X).astype(float)
    usual = LinearSVC(loss="hinge", C=1 / svm.penalty_, fit_intercept=False, tol=2 * svm.tolerance, max_iter=10**5)
    return usual.fit(clips, y, sample_weight=weights)


def run():
    sources, target = load_features(["ravdess", "cremad", "tess"], QUICK_ENCODER), load_features("emodb", QUICK_ENCODER)
    X, y, corpus = sources.X, sources.y, sources.column("corpus")
    IncrementalSVM().adapt(HingeSVM(1).fit(X[::50], y[::50]), X[::50], y[::50])
    seconds, source = timed(lambda: HingeSVM().fit(X, y, corpus))
    print(f"Source SVM on {len(X)} clips by {X.shape[1]} features, tuned over seven penalties: {seconds:.1f} s")

    weights = balanced_weights(y, corpus)
    seconds, usual = timed(lambda: liblinear(source, X, y, weights))
    compare("One fit, against LinearSVC", fastest(lambda: HingeSVM(source.penalty_).fit(X, y, corpus)), seconds)
    print(f"  They agree on {np.mean(usual.predict(source.embed(X)) == source.predict(X)):.2%} of the clips")

    rng = np.random.default_rng(0)
    new = target.take(rng.permutation(len(target))[:100])
    pooled = np.vstack([X, new.X]), np.append(y, new.y), np.append(weights, balanced_weights(new.y))
    seconds, _ = timed(lambda: liblinear(source, *pooled))
    for scheme in (AdaptiveSVM(), IncrementalSVM()):
        ours = fastest(lambda scheme=scheme: scheme.adapt(source, new.X, new.y))
        compare(f"{type(scheme).__name__} with 100 labels, against refitting LinearSVC", ours, seconds)

    confidence, true = rng.random(2000), rng.integers(5, size=2000)
    predicted = np.where(rng.random(2000) < confidence, true, 0)
    subsets = (confidence >= threshold for threshold in confidence)
    seconds, _ = timed(lambda: [f1_score(true[kept], predicted[kept], average="macro") for kept in subsets])
    compare(
        "F1 at 2,000 thresholds, against f1_score",
        fastest(lambda: coverage_curve(confidence, true, predicted)),
        seconds,
    )
    many = rng.random(10**6)
    wrong = rng.random(10**6) > many
    print(f"SGR on a million clips: {1000 * fastest(lambda: sgr_threshold(many, wrong, 0.1)):.0f} ms")
