"""Leave one corpus out, training on all source clips and testing on the benchmark clips, with five seeds: the two
recommended recipes, each with one change at a time. An adapting method hears only the clips that it is tested on,
and chooses its settings anew for each seed from that target's sources; its ablations keep those settings.
Late fusion adds the scores of a second self-tuning SVM, trained on eGeMAPS features of the sources' benchmark clips.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.scenarios import ACTED
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.evaluation.trial import fit_method
from sercomp.evaluation.within import cross_predict, score
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import is_benchmark, load_features
from sercomp.features.pack import DEFAULT_LAYER, PACKED_LAYERS
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.registry import make_method
from sercomp.methods.self_training.estimator import SelfTrainedSVM
from sercomp.methods.self_training.solver import self_train
from sercomp.methods.subspaces import NuisanceProjection
from sercomp.studies._degraded import augmentation_shifts, with_augmented_copies
from sercomp.studies._runs import fitted_on, for_each_seed, leads, leaving_one_out, run_table, scores

PLAIN, ADAPTED, EVEN = "recommended", "recommended-adapted", "self-training"
FUSION_WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
#: The test speakers of the best published EmoDB figure that we found.
PUBLISHED_SPEAKERS = ("12", "14", "15", "16")
_EMOBOX_ACTORS = ((1, 11, 20, 21), (4, 10, 12, 14), (8, 9, 19, 23), (3, 5, 7, 24), (2, 15, 16, 18), (6, 13, 17, 22))


def _middle(features: FeatureSet) -> FeatureSet:
    return features.with_blocks(f"layer{DEFAULT_LAYER}.mean")


def _mixed(features: FeatureSet) -> FeatureSet:
    return replace(features, blocks={"mixed": np.mean(list(features.blocks.values()), axis=0)})


def _as_heard(sources: FeatureSet) -> FeatureSet:
    """Relabel the clips that have votes with the emotion, of the four, that most listeners chose."""
    votes = sources.clips[[f"votes_{emotion}" for emotion in FOUR_EMOTIONS]].fillna(0).to_numpy()
    # Half a vote for the acted emotion settles ties, and keeps the label of a clip with no votes.
    votes = votes + 0.5 * (sources.y[:, None] == np.array(FOUR_EMOTIONS))
    return replace(sources, clips=sources.clips.assign(emotion=np.array(FOUR_EMOTIONS)[votes.argmax(axis=1)]))


def _fixed_runs(layers: FeatureSet, tested: FeatureSet) -> pd.DataFrame:
    """The variants that have no randomness."""
    sources, target, svm = _middle(layers), _middle(tested), make_method(PLAIN)
    variants: dict[str, tuple[FeatureSet, Any]] = {
        PLAIN: (sources, svm),
        "default ridge classifier": (sources, make_pipeline(StandardScaler(), RidgeClassifier())),
        "weak penalty": (sources, LeastSquaresSVM(0.01)),
        "corpora not balanced": (replace(sources, clips=sources.clips.assign(corpus="all")), None),
        "nuisance directions removed": (sources, make_pipeline(NuisanceProjection(), svm)),
        "listeners' votes as labels": (_as_heard(sources), svm),
    }
    models: dict[str, Any] = {}
    for name, (training, estimator) in variants.items():
        models[name] = fitted_on(training, estimator or LeastSquaresSVM(models[PLAIN].penalty_))
    answers = {name: model.predict(target.X) for name, model in models.items()}
    answers["layers 4 to 7 averaged"] = fitted_on(_mixed(layers), svm).predict(_mixed(tested).X)
    return for_each_seed(
        pd.concat(run_table(target, said, name, "none") for name, said in answers.items()), FEWEST_SEEDS
    )


def _ablations(model: SelfTrainedSVM, X: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The adapted model's answers with one part changed. Where it declined, so do they."""
    changes: dict[str, tuple[dict[str, Any], dict[str, bool]]] = {
        "one round": ({"rounds": 1}, {}),
        "own guess not left out": ({}, {"leave_out": False}),
        "no anchor": ({"anchor": 0}, {}),
        "shares held even": ({}, {"free_shares": False}),
        "guesses not balanced": ({"balance": 0}, {}),
        "guesses fully balanced": ({"balance": 1}, {}),
    }
    adapter = model.adapter_
    for name, (settings, parts) in changes.items():
        if model.note_ or adapter.plan is None:
            yield name, model.predict(X)
        else:
            head = self_train(adapter.sources, X, replace(adapter.plan.settings, **settings), **parts)
            yield name, model.classes_[head.scores(X).argmax(axis=1)]


def _seeded_runs(
    sources: FeatureSet, target: FeatureSet, shifts: FeatureSet, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions, and the settings that the rehearsals chose."""
    svm = make_method(PLAIN)
    kernel = make_pipeline(StandardScaler(), Nystroem(gamma=0.5 / sources.X.shape[1], n_components=1000), svm)
    unadapted = {
        "Gaussian kernel": fitted_on(sources, kernel, seed),
        "recommended-augmented": fitted_on(with_augmented_copies(sources, shifts, seed), svm, seed),
    }
    names = {ADAPTED: ADAPTED, EVEN: EVEN, "z-scoring only": "corpus-zscore"}
    adapted = {shown: fit_method(make_method(name), sources, seed, target.X) for shown, name in names.items()}
    tables = [run_table(target, model.predict(target.X), name, "none") for name, model in unadapted.items()]
    tables += [run_table(target, model.predict(target.X), name, "unlabelled") for name, model in adapted.items()]
    tables += [run_table(target, said, name, "unlabelled") for name, said in _ablations(adapted[ADAPTED], target.X)]
    cell = {"target": target.corpora[0], "access": "unlabelled", "seed": seed}
    plans = {name: adapted[name].adapter_.plan for name in (ADAPTED, EVEN)}
    chosen = [{**cell, "method": name, **asdict(plan.settings)} for name, plan in plans.items() if plan]
    return pd.concat(tables).assign(seed=seed), pd.DataFrame(chosen)


def _fusion_runs(sources: FeatureSet, target: FeatureSet, prosody: FeatureSet) -> Iterator[pd.DataFrame]:
    own = prosody.where(corpus=target.corpora)
    target = target.take(pd.Index(target.column("id")).get_indexer(own.column("id")))
    neural, crafted = (fitted_on(side, make_method(PLAIN)) for side in (sources, prosody.where(corpus=sources.corpora)))
    for weight in FUSION_WEIGHTS:
        fused = (1 - weight) * neural.class_scores(target.X) + weight * crafted.class_scores(own.X)
        yield run_table(target, neural.classes_[fused.argmax(axis=1)], f"{weight:g}", "none", seed=0)


def emobox_folds() -> pd.Series:
    """The UAR of the plain recipe on all eight emotions of RAVDESS, with EmoBox's six folds of actors."""
    clips = load_features("ravdess", emotions=None)
    fold_of = {f"{actor:02d}": str(fold) for fold, actors in enumerate(_EMOBOX_ACTORS) for actor in actors}
    clips = replace(clips, clips=clips.clips.assign(fold=clips.clips["speaker"].map(fold_of)))
    return score(clips, cross_predict(make_method(PLAIN), clips, "fold", len(_EMOBOX_ACTORS)))


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    names, shifts = [*ACTED, "urdu"], augmentation_shifts()
    transfers = [
        (sources, target.take(is_benchmark(target.clips)))
        for sources, target in leaving_one_out(load_features(names, EncoderChoice(layers=PACKED_LAYERS)))
    ]
    middles = [(_middle(sources), _middle(target)) for sources, target in transfers]
    fixed = joblib.Parallel(-1)(joblib.delayed(_fixed_runs)(*transfer) for transfer in transfers)
    jobs = (joblib.delayed(_seeded_runs)(*both, shifts, seed) for both in middles for seed in range(FEWEST_SEEDS))
    seeded, settings = zip(*joblib.Parallel(-1)(jobs), strict=True)
    predictions = pd.concat([*fixed, *seeded])
    yield "recipes", scores(predictions)
    yield "recipes-settings", pd.concat(settings)
    access = predictions.groupby("method", sort=False)["access"].first().drop([PLAIN, ADAPTED])
    pairs = [(ADAPTED, PLAIN), *access.map({"none": PLAIN, "unlabelled": ADAPTED}).items()]
    yield "recipes-paired", leads(predictions, pairs)
    is_published = (predictions["target"] == "emodb") & predictions["speaker"].isin(PUBLISHED_SPEAKERS)
    yield "recipes-emodb-speakers", scores(predictions[is_published & predictions["method"].isin([PLAIN, ADAPTED])])

    prosody = load_features(names, "egemaps", benchmark_only=True)
    fused = scores(pd.concat(table for both in middles for table in _fusion_runs(*both, prosody)))
    yield "recipes-fusion", fused.rename(columns={"method": "weight"})
