"""Figures of supervised adaptation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sercomp.report.figures import plot_curves
from sercomp.report.theme import BLUE, GREY, INK, ORANGE


def plot_corrections(source: Any, adapted: Mapping[str, Any], X: np.ndarray, y: np.ndarray, n_labelled: int) -> Figure:
    """A two-feature target whose first clips are labelled, with the boundary before and after each adaptation."""
    figure, colours = Figure(figsize=(7.5, 3.7)), np.array([BLUE, ORANGE])[y]
    support = source.scaler_.inverse_transform(source.support_.clips[:, :-1])
    both = np.vstack([X, support])
    grid = np.stack(np.meshgrid(*np.linspace(both.min(axis=0), both.max(axis=0), 20).T), axis=-1)
    panels = figure.subplots(1, len(adapted), sharey=True)
    for ax, (title, model) in zip(panels, adapted.items(), strict=True):
        ax.scatter(*support.T, 14, GREY, "x", linewidths=0.7, label="source support vectors")
        ax.scatter(*X[n_labelled:].T, 10, colours[n_labelled:], alpha=0.5, linewidths=0, label="target, by class")
        ax.scatter(*X[:n_labelled].T, 50, colours[:n_labelled], edgecolors=INK, label="labelled")
        for svm, style, name in ((source, "--", "source boundary"), (model, "-", "adapted boundary")):
            scores = svm.decision_function(grid.reshape(-1, 2)).reshape(grid.shape[:2])
            ax.contour(grid[..., 0], grid[..., 1], scores, [0], colors=INK, linestyles=style)
            ax.plot([], [], style, color=INK, label=name)
        ax.set(title=title, xlabel="Feature 1")
    panels[0].set_ylabel("Feature 2")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def plot_budget_panels(curves: pd.DataFrame, bounds: Mapping[str, str]) -> Figure:
    """UAR against labels, a panel for each ``task``. ``bounds`` gives the line styles of methods with no budget."""
    figure, tasks = Figure(figsize=(7.5, 3.9)), curves.groupby("task", sort=False)
    panels = figure.subplots(1, len(tasks), squeeze=False)[0]
    for ax, (task, rows) in zip(panels, tasks, strict=True):
        plot_curves(rows[~rows["method"].isin(list(bounds))], x="budget", hue="method", ax=ax, legend=False)
        for method, style in bounds.items():
            level = rows[rows["method"] == method].iloc[0]
            ax.axhline(100 * level["uar"], color=INK, linestyle=style, label=f"{method} (access: {level['access']})")
        budgets = rows["budget"].unique()
        ax.set(title=task, xlabel="Labelled target clips", xscale="log")
        ax.set_xticks(budgets, budgets)
        ax.minorticks_off()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
