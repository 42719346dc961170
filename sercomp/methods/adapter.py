"""All that adapting to a new corpus needs of the sources, small enough to keep in a model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from sercomp.errors import SercompError
from sercomp.methods.blas import one_thread
from sercomp.methods.calibration import fit_temperature
from sercomp.methods.class_mix import MixTest
from sercomp.methods.gram import Moments, balanced_weights
from sercomp.methods.head import Head
from sercomp.methods.self_training import self_train
from sercomp.methods.validation import Fold, as_groups, validation_folds

#: With fewer clips, even a fair draw is too uneven, and the test of the mix too weak.
FEWEST_CLIPS = 50
UNEVEN_BELOW = 0.05
PENALTIES = (0.3, 1.0, 3.0)
#: The penalty swamps what the fainter directions of the covariance hold.
_KEPT_DIRECTIONS = 256
_REHEARSED_CLIPS = 1000


class Declined(SercompError):
    """Adapting to these clips might do harm."""


@dataclass(frozen=True, eq=False)
class Adapter:
    """Turns unlabelled clips into a classifier for their corpus.

    Attributes:
        directions: Times its transpose, the covariance of the sources, each z-scored on its own.
        cross: Those features' covariance with the labels.
        penalty: The one that did best when each source played the target.
        temperature: The one that calibrated those rehearsals.
        judge: The unadapted classifier, which anchors self-training, and whose scores the test of the mix reads.
        mix_test: None when the sources allow no rehearsal.
    """

    directions: np.ndarray
    cross: np.ndarray
    penalty: float
    temperature: float
    judge: Head
    mix_test: MixTest | None

    @classmethod
    @one_thread()
    def of(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        corpus: np.ndarray | None,
        speaker: np.ndarray | None,
        judge_penalty: float,
        seed: int | None = 0,
    ) -> "Adapter":
        """Summarise the sources. ``judge_penalty`` is the penalty that suits them without adaptation."""
        codes, corpus, rng = as_groups(y, len(y)), as_groups(corpus, len(y)), np.random.default_rng(seed)
        sources = _Sources(X, codes, corpus)
        for_mix, tested = [], []
        adapted: dict[float, list[np.ndarray]] = {penalty: [] for penalty in PENALTIES}
        for fold in _rehearsals(codes, corpus, speaker, rng):
            (rows,) = fold.validation_sets
            parts = sources.moments(fold.train)
            judge = Head(*Moments.mixture(parts).solve(judge_penalty))
            for_mix.append((judge.scores(X[rows]), codes[rows]))
            tested.append(rows := _even_sample(rows, codes[rows], rng))
            summary = _zscored(parts)
            for penalty, scores in adapted.items():
                scores.append(self_train(*summary, judge, X[rows], penalty).scores(X[rows]))

        penalty, temperature = 1.0, 1.0
        if tested:
            truth, fold_of = codes[np.concatenate(tested)], np.repeat(range(len(tested)), list(map(len, tested)))
            weights = balanced_weights(truth, fold_of)
            penalty = max(PENALTIES[::-1], key=lambda p: weights @ (np.vstack(adapted[p]).argmax(axis=1) == truth))
            temperature = fit_temperature(np.vstack(adapted[penalty]), truth, weights)
        parts = sources.moments(np.arange(len(y)))
        covariance, cross = _zscored(parts)
        vectors, variances, _ = randomized_svd(covariance, min(_KEPT_DIRECTIONS, len(cross)), n_iter=2, random_state=0)
        directions = (vectors * np.sqrt(variances)).astype(np.float32)
        judge = Head(*Moments.mixture(parts).solve(judge_penalty))
        return cls(directions, cross, penalty, temperature, judge, MixTest.of(for_mix) if for_mix else None)

    @property
    def covariance(self) -> np.ndarray:
        return self.directions.astype(float) @ self.directions.T

    def adapt(self, X_target: np.ndarray, check_mix: bool = True) -> Head:
        """Return the classifier for these clips, or raise `Declined` with the reason."""
        # A copy of a clip is no further evidence, and would confirm its twin's guess.
        X_target = np.array(list({row.tobytes(): row for row in X_target}.values()))
        if len(X_target) < FEWEST_CLIPS:
            raise Declined(f"that needs {FEWEST_CLIPS} different clips, and there are {len(X_target)}")
        if check_mix:
            self._require_mixed(self.judge.scores(X_target))
        head = self_train(self.covariance, self.cross, self.judge, X_target, self.penalty)
        return replace(head, temperature=self.temperature)

    def _require_mixed(self, scores: np.ndarray) -> None:
        if self.mix_test is None:
            raise Declined("the sources have too few speakers with every emotion to learn when adapting is safe")
        if self.mix_test.p_value(scores) < UNEVEN_BELOW:
            raise Declined("the emotions do not look evenly mixed, and adapting could then do harm")
        if self.mix_test.one_cluster_odds(scores) > UNEVEN_BELOW:
            raise Declined("the clips do not fall into separate emotions, and adapting would invent some")


class _Sources:
    """The moments of each corpus among some rows. Those of a whole corpus are computed once."""

    def __init__(self, X: np.ndarray, codes: np.ndarray, corpus: np.ndarray) -> None:
        self.X, self.codes, self.corpus = X, codes, corpus
        self._known: dict[bytes, Moments] = {}

    def moments(self, rows: np.ndarray) -> list[Moments]:
        parts = [rows[self.corpus[rows] == group] for group in np.unique(self.corpus[rows])]
        for own in (own for own in parts if own.tobytes() not in self._known):
            codes = self.codes[own]
            self._known[own.tobytes()] = Moments.of(self.X[own], codes, self.codes.max() + 1, balanced_weights(codes))
        return [self._known[own.tobytes()] for own in parts]


def _zscored(parts: list[Moments]) -> tuple[np.ndarray, np.ndarray]:
    """The covariance and cross-covariance of corpora that were each z-scored on their own."""
    covariances, crosses = zip(*(part.system(penalty=0) for part in parts), strict=True)
    return np.mean(covariances, axis=0), np.mean(crosses, axis=0)


def _rehearsals(
    codes: np.ndarray, corpus: np.ndarray, speaker: np.ndarray | None, rng: np.random.Generator
) -> Iterator[Fold]:
    """Each corpus as the target of the others or, with one corpus, some speakers. Both sides have every class."""
    if corpus.max() > 0:
        folds = validation_folds("corpora", codes, speaker, corpus, rng)
    elif speaker is None or len(set(speaker)) > 1:
        folds = [fold for _ in range(3) for fold in validation_folds("pooled", codes, speaker, corpus, rng)]
    else:
        folds = []
    for fold in folds:
        if all(len(set(codes[rows])) > codes.max() for rows in (fold.train, *fold.validation_sets)):
            yield fold


def _even_sample(rows: np.ndarray, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    counts = np.bincount(codes)
    n_each = min(counts.min(), _REHEARSED_CLIPS // len(counts))
    return np.concatenate([rng.choice(rows[codes == code], n_each, replace=False) for code in range(len(counts))])
