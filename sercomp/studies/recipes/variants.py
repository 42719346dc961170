"""The recommended recipes with one change at a time, and on a larger encoder."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.results import Evaluation
from sercomp.evaluation.scenarios import SCENARIOS
from sercomp.evaluation.within import cross_predict, score
from sercomp.features.encoder import LARGE_ENCODER, QUICK_ENCODER
from sercomp.features.featureset import FeatureSet
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.self_training.estimator import SelfTrainedSVM
from sercomp.methods.self_training.solver import self_train
from sercomp.methods.subspaces import NuisanceProjection
from sercomp.studies.baselines.classifiers import DEFAULT_RIDGE
from sercomp.studies.recipes import ADAPTED, EVEN, PLAIN
from sercomp.studies.runner import FOUR_LAYERS, Study, shuffled, with_X
from sercomp.studies.tables import Tables, for_each_seed, leads, prediction_rows, scores
from sercomp.studies.verdict.degraded import AUGMENTED, augmented_svm

FUSION_WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
#: The test speakers of the best published EmoDB figure that we found.
PUBLISHED_SPEAKERS = ("12", "14", "15", "16")
_EMOBOX_ACTORS = ((1, 11, 20, 21), (4, 10, 12, 14), (8, 9, 19, 23), (3, 5, 7, 24), (2, 15, 16, 18), (6, 13, 17, 22))
#: The settings that each ablation of self-training changes, and the parts that it switches off.
_ABLATIONS: dict[str, tuple[dict[str, Any], dict[str, bool]]] = {
    "one round": ({"rounds": 1}, {}),
    "own guess not left out": ({}, {"leave_out": False}),
    "no anchor": ({"anchor": 0}, {}),
    "shares held even": ({}, {"free_shares": False}),
    "guesses not balanced": ({"balance": 0}, {}),
    "guesses fully balanced": ({"balance": 1}, {}),
}


class PooledSVM(LeastSquaresSVM):
    """The plain recipe at its own penalty, but with larger corpora weighing more."""

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: Any = None, speaker: Any = None) -> Self:
        self.penalty = LeastSquaresSVM().fit(X, y, corpus, speaker).penalty_
        return super().fit(X, y)


def _as_heard(sources: FeatureSet) -> FeatureSet:
    """Relabel the clips that have votes with the emotion, of the four, that most listeners chose."""
    votes = sources.clips[[f"votes_{emotion}" for emotion in FOUR_EMOTIONS]].fillna(0).to_numpy()
    # Half a vote for the acted emotion settles ties, and keeps the label of a clip with no votes.
    votes = votes + 0.5 * (sources.y[:, None] == np.array(FOUR_EMOTIONS))
    return replace(sources, clips=sources.clips.assign(emotion=np.array(FOUR_EMOTIONS)[votes.argmax(axis=1)]))


def _without_randomness(study: Study) -> Evaluation:
    methods = {
        PLAIN: PLAIN,
        "default ridge classifier": DEFAULT_RIDGE,
        "weak penalty": LeastSquaresSVM(0.01),
        "corpora not balanced": PooledSVM(),
        "nuisance directions removed": make_pipeline(NuisanceProjection(), LeastSquaresSVM()),
    }
    voted = ((_as_heard(sources), target) for sources, target in study.transfers())
    layers = replace(study, encoder=FOUR_LAYERS).features
    averaged = study.transfers(with_X(layers, np.mean(list(layers.blocks.values()), axis=0)))
    runs = [
        (methods, None),
        ({"listeners' votes as labels": PLAIN}, voted),
        ({"layers 4 to 7 averaged": PLAIN}, averaged),
    ]
    return for_each_seed(Evaluation.join([study.evaluate(*run, seeds=1) for run in runs]), study.seeds)


def _ablations(model: SelfTrainedSVM, target: FeatureSet, seed: int) -> Iterator[pd.DataFrame]:
    """The adapted model's answers with one part changed. Where it declined, so do they."""
    target, adapter = shuffled(target, seed), model.adapter_
    for name, (settings, parts) in _ABLATIONS.items():
        if model.note_ or adapter.plan is None:
            predicted = model.predict(target.X)
        else:
            head = self_train(adapter.sources, target.X, replace(adapter.plan.settings, **settings), **parts)
            predicted = model.classes_[head.scores(target.X).argmax(axis=1)]
        yield prediction_rows(target, predicted, name, "unlabelled", seed)


def _late_fusion(study: Study) -> Iterator[pd.DataFrame]:
    prosodic = replace(study, encoder="egemaps", benchmark="both")
    neural, crafted = (side.evaluate(PLAIN, seeds=1, keep_models=True).models for side in (study, prosodic))
    for run in neural:
        target, own = (side.features.where(corpus=run[0]) for side in (study, prosodic))
        target = target.take(pd.Index(target.column("id")).get_indexer(own.column("id")))
        for weight in FUSION_WEIGHTS:
            fused = (1 - weight) * neural[run].class_scores(target.X) + weight * crafted[run].class_scores(own.X)
            yield prediction_rows(target, neural[run].classes_[fused.argmax(axis=1)], f"{weight:g}", "none", 0)


def emobox_folds() -> pd.Series:
    """The UAR of the plain recipe on all eight emotions of RAVDESS, with EmoBox's six folds of actors."""
    clips = RECIPES.load("ravdess", emotions=None)
    fold_of = {f"{actor:02d}": str(fold) for fold, actors in enumerate(_EMOBOX_ACTORS) for actor in actors}
    clips = replace(clips, clips=clips.clips.assign(fold=clips.clips["speaker"].map(fold_of)))
    return score(clips, cross_predict(LeastSquaresSVM(), clips, "fold", len(_EMOBOX_ACTORS)))


def _recipe_tables(study: Study) -> Tables:
    kernel = Nystroem(gamma=0.5 / study.features.X.shape[1], n_components=1000)
    unadapted = {"Gaussian kernel": make_pipeline(StandardScaler(), kernel, LeastSquaresSVM())}
    parts = [_without_randomness(study), study.evaluate(unadapted | {AUGMENTED: augmented_svm(study)})]
    settings = []
    for sources, target in study.transfers():
        parts.append(adapted := study.evaluate(transfers=[(sources, target)], keep_models=True))
        for (name, method, seed), model in adapted.models.items():
            if method in (ADAPTED, EVEN) and (plan := model.adapter_.plan):
                run = {"target": name, "access": "unlabelled", "seed": seed, "method": method}
                settings.append(run | asdict(plan.settings))
            if method == ADAPTED:
                parts.append(Evaluation.from_predictions(pd.concat(_ablations(model, target, seed))))
    evaluation = Evaluation.join(parts)
    yield "recipes", scores(evaluation)
    yield "recipes-settings", pd.DataFrame(settings)
    access = evaluation.results.groupby("method", sort=False)["access"].first().drop([PLAIN, ADAPTED])
    pairs = [(ADAPTED, PLAIN), *access.map({"none": PLAIN, "unlabelled": ADAPTED}).items()]
    yield "recipes-paired", leads(evaluation, pairs)
    emodb = evaluation.where(target=["emodb"], method=[PLAIN, ADAPTED]).predictions
    yield (
        "recipes-emodb-speakers",
        scores(Evaluation.from_predictions(emodb[emodb["speaker"].isin(PUBLISHED_SPEAKERS)])),
    )
    fused = scores(Evaluation.from_predictions(pd.concat(_late_fusion(study))))
    yield "recipes-fusion", fused.rename(columns={"method": "weight"})


def _against_smaller(study: Study) -> Tables:
    yield study.name, scores(larger := study.evaluate())
    smaller = replace(study, encoder=QUICK_ENCODER).evaluate({(on_small := f"{PLAIN} on Whisper-small"): PLAIN})
    pairs = [(PLAIN, on_small), ("generalization-ga", PLAIN)]
    yield f"{study.name}-paired", leads(Evaluation.join([larger, smaller]), pairs)
    eight = replace(study, scenario=SCENARIOS["leave-one-out"])
    yield f"{study.name}-eight", scores(eight.evaluate([PLAIN, "corpus-zscore"], seeds=1))


RECIPES = Study(
    "recipes",
    """Leave one corpus out, training on all source clips and testing on the benchmark clips, with five seeds: the two
    recommended recipes, each with one change at a time. An adapting method hears only the clips that it is tested on,
    and chooses its settings anew for each seed from that target's sources; its ablations keep those settings. Late
    fusion adds the scores of a second self-tuning SVM, trained on eGeMAPS features of the sources' benchmark clips.""",
    _recipe_tables,
    methods={ADAPTED: ADAPTED, EVEN: EVEN, "z-scoring only": "corpus-zscore"},
    benchmark="targets",
)
LARGER_ENCODER = Study(
    "larger-encoder",
    """Leave one corpus out on the mean of layers 17 to 20 of Whisper-large-v3-turbo, training on all source clips and
    testing on the benchmark clips, with five seeds. The recipes and the paper's selection are unchanged. The plain
    recipe is paired with itself on Whisper-small, and the selection with keeping all features. A last table adds
    BanglaSER and EmotionTTS, as sources and as whole targets, for two methods that have no randomness.""",
    _against_smaller,
    methods=(PLAIN, ADAPTED, "generalization-ga"),
    encoder=LARGE_ENCODER,
    benchmark="targets",
)
