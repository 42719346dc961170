"""Fitness values per second and whole searches, against refitting and sklearn-genetic-opt. All on one thread."""

import random

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from sercomp.evaluation.scenarios import ENGLISH
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.features.load import load_features
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.selection.fitness import Fitness, GramScorer, RefitScorer
from sercomp.methods.selection.selectors import GeneralizationSelector
from sercomp.methods.splits import Fold
from tests.benchmarks._timing import fastest, timed


def run():
    sources = load_features(ENGLISH, QUICK_ENCODER, benchmark_only=True)
    with threadpool_limits(1):
        fitness_values(sources)
        whole_search(sources)


def side_of(sources):
    return sources.X, sources.y, sources.column("corpus"), sources.column("person")


def fitness_values(sources):
    X, y, corpus, _ = side = side_of(sources)
    rng = np.random.default_rng(0)
    (fold,) = GeneralizationSelector(penalty=1.0).fitness(*side).scorer.folds
    masks = np.array([rng.permutation(768) < 384 for _ in range(200)])
    print(f"{len(fold.train)} training clips, {sum(map(len, fold.validation_sets))} to validate, 384 of 768 features")

    def cost(scorer, n):
        return fastest(lambda: Fitness(scorer)(masks[:n])) / n

    gram = GramScorer(X, y, [fold], corpus)
    ours = cost(gram, 200)
    print(f"Gram matrix: {1e3 * ours:.2f} ms a value")
    for classifier, n in ((RidgeClassifier(alpha=len(fold.train)), 40), (LinearSVC(C=0.001), 10)):
        refit = RefitScorer(X, y, [fold], corpus, classifier=classifier)
        theirs, agreement = cost(refit, n), spearmanr(Fitness(gram)(masks[:40]), Fitness(refit)(masks[:40])).statistic
        print(f"{classifier}: {1e3 * theirs:.1f} ms, {theirs / ours:.0f} times ours; rank correlation {agreement:.2f}")

    rows = np.concatenate([np.arange(len(y)), np.tile(fold.train, 9)])
    jittered = X[rows] + rng.normal(0, 0.01, (len(rows), 768)).astype("f4")
    tenfold = Fold(np.concatenate([fold.train, np.arange(len(y), len(rows))]), fold.validation_sets)
    large = cost(GramScorer(jittered, y[rows], [tenfold], corpus[rows]), 200)
    print(f"With {len(tenfold.train)} training clips: {1e3 * large:.2f} ms, {large / ours:.2f} times as long")


def whole_search(sources, seeds=3):
    """Both maximise accuracy on the same held-out speakers, with the same classifier and number of fitness values."""
    from sklearn_genetic import GAFeatureSelectionCV

    X, y, corpus, _ = side = side_of(sources)
    for seed in range(seeds):
        ours = GeneralizationSelector((1, 0, 0), "pooled", population=20, penalty=1.0, random_state=seed)
        fitness = ours.fitness(*side)
        (fold,) = fitness.scorer.folds
        fits, weights = [], balanced_weights(y[fold.train], corpus[fold.train])

        class WeightedRidge(RidgeClassifier):
            def fit(self, X, y, fits=fits, weights=weights):
                fits.append(1)
                return super().fit(X, y, sample_weight=weights)

        standardised = StandardScaler().fit(X[fold.train], sample_weight=weights).transform(X)
        split = [(fold.train, fold.validation_sets[0])]
        rival = GAFeatureSelectionCV(WeightedRidge(), split, "accuracy", 20, 20, verbose=False, refit=False)
        random.seed(seed)
        np.random.seed(seed)
        theirs, _ = timed(lambda rival=rival, standardised=standardised: rival.fit(standardised, y))
        ours.set_params(generations=round(len(fits) / 20) - 1)
        seconds, _ = timed(lambda ours=ours: ours.fit(*side))
        reached = fitness(np.array([ours.support_, rival.best_features_]))
        print(
            f"Search, seed {seed}: {20 * len(ours.history_)} values in {seconds:.2f} s reach {reached[0]:.3f}; "
            f"sklearn-genetic-opt's {len(fits)} in {theirs:.1f} s reach {reached[1]:.3f}; {theirs / seconds:.0f} times"
        )
