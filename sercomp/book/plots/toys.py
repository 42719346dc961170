"""Two-dimensional pictures of the methods. The points are made up; the methods are the real ones."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sercomp.book.plots.panels import on_grid, panels, scatter, scatter_emotions, with_legend
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.methods.contract import fit_with
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.voting import STRATEGIES
from sercomp.methods.fstsl import fstsl
from sercomp.report.theme import BLUE, GREY, INK, ORANGE

_CLASS_COLOURS = np.array([BLUE, ORANGE])


def plot_boundaries(
    source: np.ndarray, y: np.ndarray, target: np.ndarray, truth: np.ndarray, scores: Mapping[str, Callable]
) -> Figure:
    """Two classes in a source and a target, and the line where each model's score is zero."""
    for ax, score in panels(scores, 3.5):
        scatter(ax, source, 9, _CLASS_COLOURS[y], linewidths=0, label="source")
        scatter(ax, target, 12, _CLASS_COLOURS[truth], marker="x", linewidths=0.7, label="target (labels hidden)")
        ax.contour(*on_grid(score, source, target), [0], colors=INK)
    return with_legend(ax, 2, markerscale=2)


def plot_shifted_feature() -> Figure:
    """FSTSL's boundary without and with the MMD term, when the target has moved along the better feature."""
    y, scores = np.tile([1, 0], 100), {}
    source, target = np.outer(2 * y - 1, (1.9, 1.4)) + np.random.default_rng(0).normal(size=(2, len(y), 2))
    target[:, 0] += 6
    for word, mmd in (("Without", 0), ("With", 1)):
        model = fit_with(fstsl(mmd=mmd, sparsity=0.01), source, y, X_target=target)
        scores[f"{word} MMD: {model.score(target, y):.0%} of the target right"] = model.decision_function
    return plot_boundaries(source, y, target, y, scores)


def plot_corrections(source: Any, adapted: Mapping[str, Any], X: np.ndarray, y: np.ndarray, n_labelled: int) -> Figure:
    """A two-feature target whose first clips are labelled, with the boundary before and after each adaptation."""
    support, colours = source.scaler_.inverse_transform(source.support_.clips[:, :-1]), _CLASS_COLOURS[y]
    for ax, model in panels(adapted, 3.7):
        scatter(ax, support, 14, GREY, marker="x", linewidths=0.7, label="source support vectors")
        scatter(ax, X[n_labelled:], 10, colours[n_labelled:], alpha=0.5, linewidths=0, label="target, by class")
        scatter(ax, X[:n_labelled], 50, colours[:n_labelled], edgecolors=INK, label="labelled")
        for svm, style, name in ((source, "--", "source boundary"), (model, "-", "adapted boundary")):
            ax.contour(*on_grid(svm.decision_function, X, support), [0], colors=INK, linestyles=style)
            ax.plot([], [], style, color=INK, label=name)
    return with_legend(ax, 3)


def plot_labelling_choices(budget: int = 30) -> Figure:
    """The clips that each strategy labels. Every feature is a noisy view of the plane that is drawn."""
    rng, codes = np.random.default_rng(0), np.arange(400) % 4
    y = np.array(FOUR_EMOTIONS)[codes]
    planes = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]])[codes] + rng.normal(0, 0.6, (2, len(y), 2))
    source, target = planes @ rng.normal(size=(2, 120)) + rng.normal(0, 0.7, (2, len(y), 120))
    fitted = {name: EnsembleSelection(name, (20, 4)).fit(source, y, target, y.take, budget) for name in STRATEGIES}
    for ax, ensemble in panels(fitted, 3.2, "Made-up axis 1", "Made-up axis 2"):
        scatter_emotions(ax, planes[1], y, alpha=0.6)
        scatter(ax, planes[1, ensemble.labelled_], 42, "none", edgecolors=INK, label="labelled")
    return with_legend(ax, 5, markerscale=1.5)


def plot_rejected_regions(models: list[Any], X: np.ndarray, y: np.ndarray) -> Figure:
    """Two-feature clips, and for each fitted `RejectOption` the region in which it abstains."""
    for ax, model in panels({f"Criterion: {model.criterion}": model for model in models}, 3.5):
        ax.contourf(*on_grid(model.accepts, X), [-0.5, 0.5], colors=GREY, alpha=0.35)
        scatter_emotions(ax, X, y, size=8)
    return with_legend(ax, 4, markerscale=2)
