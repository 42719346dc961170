"""Whether one number that says nothing about the voice predicts the label."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import GaussianNB

from sercomp.evaluation.audit.findings import NOT_CHECKED, OK, WARNING, Finding
from sercomp.evaluation.statistics import uar_with_interval
from sercomp.methods.linear.gram import balanced_weights

#: A shortcut matters when it covers this share of the way from chance to a perfect score.
WARNING_SHARE = 0.1
_FOLDS = 5


def check_shortcuts(clips: pd.DataFrame) -> Iterator[Finding]:
    yield _shortcut(clips, "duration", np.log(clips["seconds"]), "A model may learn how the clips were cut.")
    yield _shortcut(clips, "loudness", clips["level_dbfs"], "sercomp levels every clip, but other tools may learn it.")


def _shortcut(clips: pd.DataFrame, name: str, values: pd.Series, consequence: str) -> Finding:
    """Fit one Gaussian to each emotion, and score it on speakers that it has not met."""
    check, (y, emotions), people = f"{name} and label", pd.factorize(clips["emotion"]), clips["person"].to_numpy()
    if len(set(people)) < 2 or len(emotions) < 2:
        return Finding(check, NOT_CHECKED, "This needs two speakers and two emotions.")
    # The jitter keeps a class whose clips all have one length from having no variance.
    X = values.to_numpy(float)[:, None] + np.random.default_rng(0).normal(0, 1e-6, (len(y), 1))
    predicted = np.empty_like(y)
    for train, test in GroupKFold(min(_FOLDS, len(set(people)))).split(X, groups=pd.factorize(people)[0]):
        model = GaussianNB().fit(X[train], y[train], sample_weight=balanced_weights(y[train]))
        with np.errstate(all="ignore"):
            predicted[test] = model.predict(X[test])
    uar, low, high = uar_with_interval(pd.DataFrame({"speaker": people, "emotion": y, "predicted": predicted}))
    chance = 1 / len(emotions)
    interval = "too few speakers for an interval" if np.isnan(low) else f"95% interval {low:.1%} to {high:.1%}"
    text = (
        f"{name.capitalize()} alone gives a UAR of {uar:.1%} on unseen speakers ({interval}); chance is {chance:.1%}."
    )
    # Without an interval over speakers, the lead must at least outgrow the luck of these clips.
    luck = 2 * np.sqrt(chance * (1 - chance) * np.sum(1 / np.bincount(y))) / len(emotions)
    is_real = uar - luck > chance if np.isnan(low) else low > chance
    if is_real and uar - chance >= WARNING_SHARE * (1 - chance):
        return Finding(check, WARNING, f"{text} {consequence}")
    return Finding(check, OK, text)
