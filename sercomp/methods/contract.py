"""What a method may ask for, and how it is handed over.

A method asks for side information by naming it as a keyword of ``fit``:

- ``corpus``, ``speaker``, ``gender``: a label for each source clip. They may always be asked for.
- ``tuned_on``: whether the encoder was fine-tuned on each source clip's speaker.
- ``X_target``: target clips without labels. It needs the class attribute ``access = "unlabelled"``.
- ``annotate`` and ``budget``: ``annotate(rows)`` returns the labels of rows of ``X_target``, for at most
  ``budget`` rows in all. They need ``access = "labelled"``.

``predict(X)`` gets target clips. If it takes ``corpus``, that is given when the clips are from the sources.
A classifier that has something to tell the reader, such as why it did not adapt, sets ``note_``.
"""

from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from sercomp.errors import LeakError, unknown_name

ACCESS_LEVELS = ("none", "unlabelled", "labelled")
_NEEDED_ACCESS = {"X_target": "unlabelled", "annotate": "labelled"}


def steps_of(estimator: Any, prefix: str = "") -> dict[str, Any]:
    """The steps of a pipeline, or the lone estimator, by the prefix that routes ``fit`` keywords to them."""
    if not isinstance(estimator, Pipeline):
        return {prefix: estimator} if hasattr(estimator, "fit") else {}
    return {
        route: leaf for name, step in estimator.steps for route, leaf in steps_of(step, f"{prefix}{name}__").items()
    }


def classifier_of(estimator: Any) -> Any:
    return list(steps_of(estimator).values())[-1]


def access_of(estimator: Any) -> str:
    """What a method sees of the target: the most that any of its steps declares."""
    highest = 0
    for step in steps_of(estimator).values():
        declared = getattr(step, "access", "none")
        if declared not in ACCESS_LEVELS:
            raise unknown_name("access", declared, ACCESS_LEVELS)
        highest = max(highest, ACCESS_LEVELS.index(declared))
        for keyword, needed in _NEEDED_ACCESS.items():
            if not hasattr(step, "access") and has_fit_parameter(step, keyword):
                raise LeakError(f"{type(step).__name__} asks for {keyword}, so it must set access = {needed!r}.")
    return ACCESS_LEVELS[highest]


def fit_with(estimator: Any, X: Any, y: Any, **offered: Any) -> Any:
    """Fit an estimator or pipeline, giving each step those of the offered keywords that it names."""
    keywords = {
        f"{route}{name}": value
        for route, step in steps_of(estimator).items()
        for name, value in offered.items()
        if has_fit_parameter(step, name)
    }
    if "X_target" in offered and any(key.endswith("__X_target") for key in keywords):
        return _fit_in_turn(estimator, X, y, offered)
    # Some libraries, skada among them, switch routing on for the whole process, and prefixed keywords then fail.
    with config_context(enable_metadata_routing=False):
        return estimator.fit(X, y, **keywords)


def _fit_in_turn(pipeline: Pipeline, X: Any, y: Any, offered: dict[str, Any]) -> Pipeline:
    """Fit a pipeline step by step, so that target clips pass through the same steps as the sources."""
    *transformers, last = steps_of(pipeline).values()
    for step in transformers:
        asked = {name: value for name, value in offered.items() if has_fit_parameter(step, name)}
        X = step.fit_transform(X, y, **asked)
        offered = offered | {"X_target": step.transform(offered["X_target"])}
    fit_with(last, X, y, **offered)
    return pipeline


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy with every ``random_state`` set."""
    copy = clone(estimator)
    return copy.set_params(**{name: seed for name in copy.get_params() if name.split("__")[-1] == "random_state"})


def selects_features(estimator: Any) -> bool:
    return any(hasattr(step, "get_support") for step in steps_of(estimator).values())


def n_features_used(fitted: Any, n_given: int) -> int:
    """How many features reach the classifier after selection."""
    counts = [int(step.get_support().sum()) for step in steps_of(fitted).values() if hasattr(step, "get_support")]
    return counts[-1] if counts else n_given
