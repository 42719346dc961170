"""The features that an ensemble may choose from, and the turns in which its members choose."""

from functools import cached_property

import numpy as np
import scipy.linalg

from sercomp.errors import SercompError
from sercomp.methods.cfs import CorrelationSelector
from sercomp.methods.ensemble.forward import ForwardSelection
from sercomp.methods.ensemble.voting import VotingEnsemble
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.gram import Moments, balanced_weights
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.splits import PerClip, as_groups

PAPER_SIZE = (40, 40)
PAPER_POOL = 3000


class FeaturePool:
    """All that ensembles need of the sources. It is made once, and any number of ensembles can choose from it.

    The arguments after ``speaker`` are those of `EnsembleSelection`.

    Attributes:
        classes: The labels, in the order of the members' scores.
        size: The number of members, and of features for each.
        columns: The features that passed the correlation filter.
        rows: The clips that undersampling kept.
        penalty: The members' penalty.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        corpus: PerClip = None,
        speaker: PerClip = None,
        size: tuple[int, int] | None = None,
        n_filtered: int = PAPER_POOL,
        beta: float = 2.0,
        disjoint: bool = True,
        n_source_clips: int = 400,
        random_state: int | None = 0,
    ) -> None:
        self.classes, codes = np.unique(y, return_inverse=True)
        if not beta > 0 or n_source_clips < len(self.classes):
            raise SercompError("The ensemble needs a beta above 0, and n_source_clips of at least one for each class.")
        self._beta, self._disjoint = beta, disjoint
        self.size = _checked_size(size, min(n_filtered, X.shape[1]), len(self.classes), disjoint)
        rng, corpus = np.random.default_rng(random_state), as_groups(corpus, len(y))
        self.rows = undersample(codes, corpus, rng)
        X, codes, corpus = X[self.rows], codes[self.rows], corpus[self.rows]
        weights = balanced_weights(codes, corpus)
        self.columns = most_correlated(X, codes, corpus, n_filtered)
        X = X.take(self.columns, axis=1)

        # Tuned as the single SVM is, on as many features as one member has.
        some = rng.choice(len(self.columns), self.size[1], replace=False)
        speaker = None if speaker is None else np.asarray(speaker)[self.rows]
        self.penalty = LeastSquaresSVM(random_state=random_state).fit(X[:, some], codes, corpus, speaker).penalty_
        moments = Moments.of(X, codes, len(self.classes), weights)
        self._mean, self._scale, self._intercept = moments.mean, moments.scale, moments.target_mean
        gram, self._cross = moments.system(self.penalty)
        self._gram = gram.astype(np.float32)

        sample, each = [], n_source_clips // len(self.classes)
        for own in (np.flatnonzero(codes == code) for code in range(len(self.classes))):
            sample += list(rng.choice(own, min(each, len(own)), replace=False, p=weights[own] / weights[own].sum()))
        self._source_clips = self._standardised(X[sample]), codes[sample]

    def _standardised(self, X: np.ndarray) -> np.ndarray:
        return ((X - self._mean) / self._scale).astype(np.float32)

    @cached_property
    def source_ensemble(self) -> VotingEnsemble:
        """The baseline, whose members all choose on a sample of the sources."""
        return self._take_turns([self._source_clips] * len(self.classes))

    def ensemble(self, X: np.ndarray, y: np.ndarray) -> VotingEnsemble:
        """The ensemble whose members choose on these clips. Those whose class is not among them use the sources."""
        matches = np.asarray(y)[:, None] == self.classes
        if not matches.any():
            raise SercompError(
                f"The labelled clips are {', '.join(map(str, np.unique(y)))}, and the sources have none of these."
            )
        labelled = self._standardised(X.take(self.columns, axis=1)), np.where(matches.any(1), matches.argmax(1), -1)
        return self._take_turns([labelled if present else self._source_clips for present in matches.any(axis=0)])

    def _take_turns(self, clips_by_class: list[tuple[np.ndarray, np.ndarray]]) -> VotingEnsemble:
        n_members, n_features = self.size
        system = self._gram, np.ascontiguousarray(self._cross.T), self._intercept
        members = [
            ForwardSelection(*system, *clips_by_class[favoured], favoured, self._beta, n_features)
            for favoured in (member % len(self.classes) for member in range(n_members))
        ]
        available = np.ones(len(self.columns), bool)
        # The products are too small for threads to pay.
        with one_thread():
            for _ in range(n_features):
                for member in members:
                    feature = member.best(available)
                    member.add(feature)
                    available[feature] = not self._disjoint
        return self.trained(np.array([member.features for member in members]))

    def trained(self, chosen: np.ndarray) -> VotingEnsemble:
        """Train a member on the sources for each row of ``chosen``, which holds places in `columns`."""
        systems = self._gram[chosen[:, :, None], chosen[:, None, :]].astype(np.float64)
        weights = scipy.linalg.solve(systems, self._cross[chosen], assume_a="pos") / self._scale[chosen, None]
        intercepts = self._intercept - np.einsum("mf,mfc->mc", self._mean[chosen], weights)
        return VotingEnsemble(self.columns[chosen], weights, intercepts)


def _checked_size(size: tuple[int, int] | None, n_pool: int, n_classes: int, disjoint: bool) -> tuple[int, int]:
    n_members, n_features = size or default_size(n_pool, n_classes)
    if n_members < n_classes or n_features < 1:
        raise SercompError(
            f"An ensemble needs a member for each of the {n_classes} classes and a feature for each member, "
            f"not {n_members} members with {n_features} features."
        )
    needed = n_members * n_features if disjoint else n_features
    if needed > n_pool:
        raise SercompError(
            f"Too few features for the ensemble: {n_members} members with {n_features} each need {needed}, and "
            f"the pool has {n_pool}. Give more features, as with --layers 4,5,6,7, or make the ensemble smaller."
        )
    return n_members, n_features


def default_size(n_pool: int, n_classes: int) -> tuple[int, int]:
    """The paper's size where it fits. Otherwise about square, and taking the paper's share of the pool."""
    paper_total = PAPER_SIZE[0] * PAPER_SIZE[1]
    total = paper_total if n_pool >= paper_total else max(n_pool * paper_total // PAPER_POOL, 1)
    # Whole rounds of the classes, so that none is favoured by more members than another.
    n_members = max(int(np.sqrt(total)) // n_classes, 1) * n_classes
    return n_members, int(np.clip(total // n_members, 1, PAPER_SIZE[1]))


def undersample(codes: np.ndarray, corpus: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows drawn at random so that, within each corpus, every class has as many clips as the rarest."""
    kept = []
    for group in np.unique(corpus):
        by_class = [np.flatnonzero((corpus == group) & (codes == code)) for code in np.unique(codes[corpus == group])]
        kept += [rng.choice(rows, min(map(len, by_class)), replace=False) for rows in by_class]
    return np.sort(np.concatenate(kept))


def most_correlated(X: np.ndarray, y: np.ndarray, corpus: PerClip, n_features: int) -> np.ndarray:
    """The columns that correlate most with the classes, in their own order."""
    relevance = CorrelationSelector(n_features=1, n_ranked=1).fit(X, y, corpus).relevance_
    return np.sort(np.argsort(-relevance, kind="stable")[:n_features])
