"""The methods that sercomp knows by name."""

from pkgutil import resolve_name
from typing import Any

from sercomp.errors import unknown_name

#: Factories are named, not imported, so that a method's libraries load only when it is used.
METHODS = {
    "full": "linear.svm:LeastSquaresSVM",
    "random-subset": "selection.pipelines:random_subset",
    "standard-ga": "selection.pipelines:standard_ga",
    "generalization-ga": "selection.pipelines:generalization_ga",
    "generalization-ga-strict": "selection.pipelines:generalization_ga_strict",
    "generalization-pso": "selection.pipelines:generalization_pso",
    "corpus-zscore": "alignment:corpus_zscore",
    "coral": "alignment:coral",
    "self-training": "self_training.estimator:self_training",
    "network": "invariant:plain_network",
    "dann": "invariant:dann",
    "dann-sources": "invariant:dann_sources",
    "mmd": "invariant:mmd",
    "lmmd": "invariant:lmmd",
    "multitask-gender": "invariant:multitask_gender",
    "multitask-speaker": "invariant:multitask_speaker",
    "fstsl": "fstsl:fstsl",
    "ensemble-selection": "ensemble:ensemble_selection",
    "adaptive-svm": "supervised:adaptive_svm",
    "incremental-svm": "supervised:incremental_svm",
    "reject-option": "rejection:reject_option",
    "recommended": "self_training.estimator:recommended",
    "recommended-adapted": "self_training.estimator:SelfTrainedSVM",
}
DEFAULT_METHODS = ("full", "standard-ga", "generalization-ga")


def make_method(name: str) -> Any:
    """Return a new, unfitted estimator for a method's name."""
    if name not in METHODS:
        raise unknown_name("method", name, METHODS)
    return resolve_name(f"sercomp.methods.{METHODS[name]}")()
