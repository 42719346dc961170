"""Figures of the reject option."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from sercomp.report.figures import plot_curves, plot_intervals
from sercomp.report.theme import GREY, INK, palette

_MEASURES = {"risk": "Risk (%)", "macro_f1": "Macro-F1 (%)"}


def plot_rejected_regions(models: list[Any], X: np.ndarray, y: np.ndarray) -> Figure:
    """Two-feature clips, and for each fitted `RejectOption` the region in which it abstains."""
    figure = Figure(figsize=(7.5, 3.5))
    grid = np.stack(np.meshgrid(*np.linspace(X.min(axis=0), X.max(axis=0), 300).T), axis=-1)
    panels = figure.subplots(1, len(models), sharey=True)
    for ax, model in zip(panels, models, strict=True):
        rejected = ~model.accepts(grid.reshape(-1, 2)).reshape(grid.shape[:2])
        ax.contourf(grid[..., 0], grid[..., 1], rejected, [0.5, 1.5], cmap=ListedColormap([GREY]), alpha=0.35)
        for (emotion, colour), marker in zip(palette(model.classes_).items(), "o^sD", strict=False):
            ax.scatter(*X[y == emotion].T, 8, colour, marker, linewidths=0, label=emotion)
        ax.set(title=f"Criterion: {model.criterion}", xlabel="Feature 1")
    panels[0].set_ylabel("Feature 2")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, markerscale=2)
    return figure


def plot_coverage_panels(curves: pd.DataFrame) -> Figure:
    """Risk and macro-F1 against coverage: a line for each ``criterion``, and a row of panels for each ``task``."""
    tasks = curves.assign(coverage=100 * curves["coverage"]).groupby("task", sort=False)
    figure = Figure(figsize=(7.5, 0.9 + 2.1 * len(tasks)))
    panels = figure.subplots(len(tasks), len(_MEASURES), squeeze=False)
    for pair, (task, rows) in zip(panels, tasks, strict=True):
        for ax, (measure, label) in zip(pair, _MEASURES.items(), strict=True):
            plot_curves(rows[rows["measure"] == measure], "coverage", "criterion", "value", ax, legend=False)
            ax.set(title=task, xlabel="Coverage (%)", ylabel=label)
            ax.set_ylim(np.clip(ax.get_ylim(), 0, 100))
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def plot_guarantee(points: pd.DataFrame) -> Axes:
    """The risk on each ``target`` for each set of ``sources``, against the one risk that was ``asked`` for."""
    ax = plot_intervals(points.assign(low=points["low"].clip(0)), value="risk", hue="sources")
    ax.axhline(100 * points["asked"].iloc[0], color=INK, linestyle="--")
    ax.set(xlabel="Tested on (dashed: the risk that was asked for)", ylabel="Errors among accepted clips (%)")
    ax.set_xticks(ax.get_xticks(), [label.get_text().replace(" ", "\n", 1) for label in ax.get_xticklabels()])
    return ax
