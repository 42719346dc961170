"""The methods that sercomp knows by name."""

from pkgutil import resolve_name
from typing import Any

from sercomp.errors import unknown_name

#: Factories are named, not imported, so that a method's libraries load only when it is used.
#: A variant adds the factory's arguments.
METHODS: dict[str, str | tuple[str, dict[str, Any]]] = {
    "full": "linear.svm:LeastSquaresSVM",
    "random-subset": "selection.pipelines:random_subset",
    "standard-ga": ("selection.pipelines:search_then_classify", {"weights": (1.0, 0.0, 0.0), "validation": "pooled"}),
    "generalization-ga": "selection.pipelines:search_then_classify",
    "generalization-ga-strict": ("selection.pipelines:search_then_classify", {"validation": "corpora"}),
    "generalization-pso": ("selection.pipelines:search_then_classify", {"search": "pso"}),
    "corpus-zscore": "alignment:CorpusAligner",
    "coral": ("alignment:CorpusAligner", {"shrinkage": 0.5}),
    "self-training": ("self_training.estimator:SelfTrainedSVM", {"assume_even": True}),
    "network": "invariant:plain_network",
    "dann": ("invariant:learn_then_classify", {"auxiliary": "dann"}),
    "dann-sources": ("invariant:learn_then_classify", {"auxiliary": "dann", "use_target": False}),
    "mmd": ("invariant:learn_then_classify", {"auxiliary": "mmd"}),
    "lmmd": ("invariant:learn_then_classify", {"auxiliary": "lmmd"}),
    "multitask-gender": ("invariant:learn_then_classify", {"auxiliary": "gender"}),
    "multitask-speaker": ("invariant:learn_then_classify", {"auxiliary": "speaker"}),
    "fstsl": "fstsl:fstsl",
    "ensemble-selection": "ensemble:EnsembleSelection",
    "adaptive-svm": "supervised:AdaptiveSVM",
    "incremental-svm": "supervised:IncrementalSVM",
    "reject-option": "rejection:reject_option",
    "recommended": "linear.svm:LeastSquaresSVM",
    "recommended-adapted": "self_training.estimator:SelfTrainedSVM",
}
DEFAULT_METHODS = ("full", "standard-ga", "generalization-ga")


def make_method(name: str) -> Any:
    """Return a new, unfitted estimator for a method's name."""
    if name not in METHODS:
        raise unknown_name("method", name, METHODS)
    entry = METHODS[name]
    factory, arguments = (entry, {}) if isinstance(entry, str) else entry
    return resolve_name(f"sercomp.methods.{factory}")(**arguments)
