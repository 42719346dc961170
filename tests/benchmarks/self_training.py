"""Choosing the settings of self-training, beside the usual way to self-train on each simulated batch."""

import numpy as np
from scipy.stats import zscore
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import SelfTrainingClassifier

from sercomp import SelfTrainedSVM, load_features
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.self_training.pseudo_targets import FAIR, Sources, simulated_batches, stacked
from sercomp.methods.self_training.search import BatchValidation
from sercomp.methods.self_training.solver import Settings, self_train
from tests.benchmarks._timing import fastest, timed


def labelled(features):
    return features.X, features.y, features.column("corpus"), features.column("person")


@one_thread()
def run():
    pack, target = load_features(ACTED, QUICK_ENCODER), load_features("nemo", QUICK_ENCODER).X
    for sources in (load_features("ravdess", QUICK_ENCODER), pack):
        for assume_even in (True, False):
            model = SelfTrainedSVM(assume_even)
            seconds = fastest(lambda model=model, sources=sources: model.fit(*labelled(sources)))
            print(f"Fitting on {len(sources)} clips, assume_even={assume_even}: {seconds:.1f} s")
    print(f"Adapting to {len(target)} clips: {fastest(lambda: model.adapt(target)):.2f} s {model.note_}")

    rng, sources = np.random.default_rng(0), Sources(*labelled(pack), 1.0)
    targets = sources.pseudo_targets(rng)
    batches = simulated_batches(targets, [FAIR], rng)
    validation = BatchValidation(targets, batches, assume_even=True)
    ours = timed(lambda: validation.outcomes(Settings()))[0] / len(batches)
    each = [(targets[source].others, X) for source, stack, _ in stacked(targets, batches) for X in stack]
    singly = timed(lambda: [self_train(*batch, Settings()) for batch in each])[0] / len(each)
    others, X = sources.corpus > 0, each[0][1]
    pooled = np.vstack([zscore(pack.X[others]), zscore(X)]), np.append(sources.codes[others], [-1] * len(X))
    usual = timed(lambda: SelfTrainingClassifier(LogisticRegression(C=0.001)).fit(*pooled))[0]
    print(f"One simulated batch under new settings: {1000 * ours:.2f} ms")
    print(f"  {singly / ours:.0f} times as fast as self_train, and {usual / ours:.0f} times SelfTrainingClassifier")
