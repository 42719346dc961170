"""Panels of curves: of a sweep, of a search, of training and of rejection."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sercomp.book.plots.panels import panels, with_legend
from sercomp.report.figures import plot_curves
from sercomp.report.theme import INK, palette

_MEASURES = {"risk": "Risk (%)", "macro_f1": "Macro-F1 (%)"}


def plot_panels(
    table: pd.DataFrame,
    panel: str,
    x: str,
    labels: Mapping[str, str],
    value: str = "uar",
    levels: Mapping[str, str] = {},
) -> Figure:
    """Curves for each method on a logarithmic axis, with a panel for each key of ``labels``, which names its axis.

    ``levels`` gives a line style to each method that is drawn as a plain level line.
    """
    for ax, name in zip(Figure(figsize=(7.5, 3.7)).subplots(1, len(labels), sharey=True), labels, strict=True):
        rows = table[table[panel] == name].sort_values(x, kind="stable")
        plot_curves(rows[~rows["method"].isin(list(levels))], x, "method", value, ax, legend=False)
        for method, style in levels.items():
            level = rows[rows["method"] == method].iloc[0]
            ax.axhline(100 * level[value], color=INK, linestyle=style, label=f"{method} (access: {level['access']})")
        ax.set(xscale="log", xlabel=labels[name])
        ticks = rows[x].unique()[:: 1 + (rows[x].nunique() > 5)]
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.minorticks_off()
        if value == "difference":
            ax.axhline(0, color=INK, linewidth=1)
            ax.set_ylabel(f"UAR minus {rows['baseline'].iloc[0]} (points)")
        ax.label_outer()
    return with_legend(ax, 2)


def plot_search_curves(curves: pd.DataFrame) -> Figure:
    """Fitness and target UAR against evaluations: a thin line for each seed and a thick one for their mean."""
    measures = ("fitness", 1, "Best fitness on the sources"), ("target_uar", 100, "Mean UAR on the targets (%)")
    for ax, (column, factor, label) in zip(Figure(figsize=(7.5, 3.7)).subplots(1, 2), measures, strict=True):
        for method, colour in palette(curves["method"]).items():
            by_seed = factor * curves[curves["method"] == method].pivot_table(column, "evaluations", "seed")
            ax.plot(by_seed, color=colour, linewidth=0.6, alpha=0.4)
            ax.plot(by_seed.mean(axis=1), color=colour, linewidth=2.4, label=method)
        ax.set(xscale="log", xlabel="Fitness values computed", ylabel=label)
        ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.axhline(100 * curves["all_features_uar"].mean(), color=INK, linestyle="--", label="all features")
    return with_legend(ax, 4)


def plot_stopping_losses(history: pd.DataFrame) -> Figure:
    """The stopping speakers' loss at each check: a panel for each set of ``targets``, a line for each ``method``."""
    checks, colours = history.dropna(subset="stopping_loss").groupby("targets", sort=False), palette(history["method"])
    titled = {f"for {targets}".replace("+", ", ", 1).replace("+", ",\n"): runs for targets, runs in checks}
    for ax, runs in panels(titled, 2.9, "Step", "Cross-entropy"):
        for (method, run), marker in zip(runs.groupby("method", sort=False), "osD", strict=False):
            ax.plot(run["step"], run["stopping_loss"], marker=marker, markersize=4, color=colours[method], label=method)
        ax.title.set_fontsize("small")
        ax.set_xticks(runs["step"].unique())
    return with_legend(ax, len(colours))


def plot_coverage_panels(curves: pd.DataFrame) -> Figure:
    """Risk and macro-F1 against coverage: a line for each ``criterion``, and a row of panels for each ``task``."""
    tasks = curves.assign(coverage=100 * curves["coverage"]).groupby("task", sort=False)
    grid = Figure(figsize=(7.5, 0.9 + 2.1 * len(tasks))).subplots(len(tasks), len(_MEASURES), squeeze=False)
    for pair, (task, rows) in zip(grid, tasks, strict=True):
        for ax, (measure, label) in zip(pair, _MEASURES.items(), strict=True):
            plot_curves(rows[rows["measure"] == measure], "coverage", "criterion", "value", ax, legend=False)
            ax.set(title=task, xlabel="Coverage (%)", ylabel=label, ylim=np.clip(ax.get_ylim(), 0, 100))
    return with_legend(ax, 3)
