"""What a method may ask for, and how it is handed over.

A method asks for side information by naming it as a keyword of ``fit``:

- ``corpus``, ``speaker``, ``gender``: a label for each source clip. They may always be asked for.
- ``tuned_on``: whether the encoder was fine-tuned on each source clip's speaker.
- ``X_target``: target clips without labels. It needs the class attribute ``access = "unlabelled"``.
- ``annotate`` and ``budget``: ``annotate(rows)`` returns the labels of rows of ``X_target``, for at most
  ``budget`` rows in all. They need ``access = "labelled"``.

``predict(X)`` gets target clips. If it takes ``corpus``, that is given when the clips are from the sources.
A classifier that has something to tell the reader, such as why it did not adapt, sets ``note_``.
The steps of a pipeline and the candidates of a search ask in the same way.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from inspect import signature
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from sercomp.errors import LeakError, SercompError, unknown_name
from sercomp.methods.contract.domains import DomainAdapted, takes_domains
from sercomp.methods.contract.searches import fit_search, is_search, searched_estimators, speakers_apart

ACCESS_LEVELS = ("none", "unlabelled", "labelled")
_NEEDED_ACCESS = {"X_target": "unlabelled", "annotate": "labelled"}
_NOT_PER_CLIP = ("X_target", "annotate", "budget")


def _routes(estimator: Any, prefix: str = "") -> dict[str, Any]:
    """The steps of a pipeline, or the lone estimator, by the prefix that routes ``fit`` keywords to them."""
    if not isinstance(estimator, Pipeline) or takes_domains(estimator):
        return {prefix: estimator} if hasattr(estimator, "fit") else {}
    return {route: leaf for name, step in estimator.steps for route, leaf in _routes(step, f"{prefix}{name}__").items()}


def steps_of(estimator: Any) -> Iterator[Any]:
    """A method's steps in order. Those of a search are its winner's or, before the fit, all that it could try."""
    for step in _routes(estimator).values():
        if is_search(step):
            for inner in [step.best_estimator_] if hasattr(step, "best_estimator_") else searched_estimators(step):
                yield from steps_of(inner)
        else:
            yield step


def classifier_of(fitted: Any) -> Any:
    return list(steps_of(fitted))[-1]


def access_of(estimator: Any) -> str:
    """What a method sees of the target: the most that any of its steps declares."""
    highest = 0
    for step in steps_of(estimator):
        declared = "unlabelled" if takes_domains(step) else getattr(step, "access", "none")
        if declared not in ACCESS_LEVELS:
            raise unknown_name("access", declared, ACCESS_LEVELS)
        highest = max(highest, ACCESS_LEVELS.index(declared))
        for keyword, needed in _NEEDED_ACCESS.items():
            if not hasattr(step, "access") and has_fit_parameter(step, keyword):
                raise LeakError(f"{type(step).__name__} asks for {keyword}, so it must set access = {needed!r}.")
    return ACCESS_LEVELS[highest]


def fit_with(estimator: Any, X: Any, y: Any, **offered: Any) -> Any:
    """Fit a method, giving each step those of the offered keywords that it names. Use the one that is returned."""
    estimator = DomainAdapted(estimator) if takes_domains(estimator) else estimator
    routes = _routes(estimator)
    if isinstance(estimator, Pipeline) and any(map(_needs_own_turn, routes.values())):
        return _fit_in_turn(estimator, X, y, offered)
    # Some libraries, skada among them, switch routing on for the whole process, and prefixed keywords then fail.
    with config_context(enable_metadata_routing=False), ExitStack() as stack:
        for step in routes.values():
            stack.enter_context(speakers_apart(step, X, y, offered.get("speaker")))
        if is_search(estimator):
            return _fit_candidates(estimator, X, y, offered)
        asked = {route + name: value for route, step in routes.items() for name, value in _asked(step, offered).items()}
        return estimator.fit(X, y, **asked)


def _asked(step: Any, offered: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in offered.items() if has_fit_parameter(step, name)}


def _needs_own_turn(step: Any) -> bool:
    return is_search(step) or takes_domains(step) or has_fit_parameter(step, "X_target")


def _fit_in_turn(pipeline: Pipeline, X: Any, y: Any, offered: dict[str, Any]) -> Pipeline:
    """Fit a pipeline step by step, so that target clips pass through the same steps as the sources."""
    *before, (last_name, last) = pipeline.steps
    for step in (leaf for _, part in before for leaf in _routes(part).values()):
        if takes_domains(step):
            raise SercompError(f"{type(step).__name__} needs a pipeline that skada.make_da_pipeline has made.")
        if is_search(step):
            X = fit_with(step, X, y, **offered).transform(X)
        else:
            with speakers_apart(step, X, y, offered.get("speaker")):
                X = step.fit_transform(X, y, **_asked(step, offered))
        if offered.get("X_target") is not None:
            offered = offered | {"X_target": step.transform(offered["X_target"])}
    pipeline.steps = [*before, (last_name, fit_with(last, X, y, **offered))]
    return pipeline


def _fit_candidates(search: Any, X: Any, y: Any, offered: dict[str, Any]) -> Any:
    if access_of(search) == "labelled":
        raise SercompError("A search would spend the budget of labels on each of its fits. Fix the method's settings.")
    per_clip = {name: np.asarray(v) for name, v in offered.items() if name not in _NOT_PER_CLIP and v is not None}

    def fit_rows(candidate: Any, X: Any, y: Any, rows: np.ndarray) -> Any:
        return fit_with(candidate, X, y, **offered | {name: values[rows] for name, values in per_clip.items()})

    return fit_search(search, X, y, fit_rows)


def predict_sources(fitted: Any, X: Any, corpus: np.ndarray) -> Any:
    """Answer for source clips, telling a classifier that asks which ``corpus`` each is from."""
    *transformers, classifier = steps_of(fitted)
    if "corpus" not in signature(classifier.predict).parameters:
        return fitted.predict(X)
    for step in transformers:
        X = step.transform(X)
    return classifier.predict(X, corpus=corpus)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy with every ``random_state`` set."""
    copy = clone(estimator)
    for part in (copy, *steps_of(copy)):
        part.set_params(**{name: seed for name in part.get_params() if name.split("__")[-1] == "random_state"})
    return copy


def selects_features(estimator: Any) -> bool:
    return any(hasattr(step, "get_support") for step in steps_of(estimator))


def n_features_used(fitted: Any, n_given: int) -> int:
    """How many features reach the classifier after selection."""
    counts = [int(step.get_support().sum()) for step in steps_of(fitted) if hasattr(step, "get_support")]
    return counts[-1] if counts else n_given
