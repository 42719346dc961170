"""Corpus bias in speech emotion recognition. Names load on first use, so importing this is instant."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Augmenter": "audio.augment",
    "CorpusAligner": "methods.alignment",
    "EncoderChoice": "features.encoder",
    "GeneralizationSelector": "methods.selection.selectors",
    "InvariantNetwork": "methods.invariant",
    "LeastSquaresSVM": "methods.linear.svm",
    "SelfTrainedSVM": "methods.self_training.estimator",
    "SercompError": "errors",
    "TrainingPlan": "methods.neural.plan",
    "audit": "evaluation.audit",
    "evaluate": "evaluation.protocol",
    "finetune": "tuning.finetune",
    "load_features": "features.load",
    "load_model": "model.storage",
    "load_speech": "audio.speech",
    "make_method": "methods.registry",
    "on_cluster": "cluster",
    "predict": "model.prediction",
    "read_corpus": "corpora.locate",
    "save_model": "model.storage",
    "train": "model.training",
    "write_report": "report.document",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sercomp' has no attribute {name!r}")
    return getattr(import_module(f"sercomp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
