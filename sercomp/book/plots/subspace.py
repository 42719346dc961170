"""The figures of the chapters on FSTSL and on ensemble selection."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sercomp.report.figures import new_axes, plot_curves
from sercomp.report.theme import BLUE, GREY, INK


def plot_convergence(objective: np.ndarray) -> Axes:
    """How far the objective is above its last value at each step."""
    ax = new_axes(height=3.1)
    ax.semilogy(objective[:-1] - objective[-1], color=BLUE, marker="o", markersize=3)
    ax.set(xlabel="Step", ylabel="Objective minus its last value")
    return ax


def plot_kept(features: pd.DataFrame) -> Axes:
    """Each feature's ``relevance`` against its ``shift``. A kept one is drawn in proportion to its ``weight``."""
    ax, kept = new_axes(), features["weight"] > 0
    ax.scatter("shift", "relevance", data=features[~kept], s=8, color=GREY, alpha=0.5, lw=0, label="dropped")
    sizes = 10 + 110 * features.loc[kept, "weight"] / features["weight"].max()
    ax.scatter("shift", "relevance", data=features[kept], s=sizes, color=BLUE, alpha=0.7, lw=0, label="kept")
    ax.axvline(0, color=INK, linewidth=1)
    ax.set(xlabel="Target's mean minus sources' mean (source deviations)", ylabel="Correlation with emotion")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def plot_panels(table: pd.DataFrame, panel: str, x: str, labels: Mapping[str, str], value: str = "uar") -> Figure:
    """Curves for each method on a logarithmic axis, with a panel for each key of ``labels``, which names its axis."""
    figure = Figure(figsize=(7.5, 3.7))
    for ax, (name, label) in zip(figure.subplots(1, len(labels), sharey=True), labels.items(), strict=True):
        rows = table[table[panel] == name]
        plot_curves(rows.sort_values(x, kind="stable"), x, "method", value, ax, legend=False)
        ax.set(xscale="log", xlabel=label)
        ticks = np.unique(rows[x])
        ticks = ticks[:: 1 + (len(ticks) > 5)]
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.minorticks_off()
        if value == "difference":
            ax.axhline(0, color=INK, linewidth=1)
            ax.set_ylabel(f"UAR minus {rows['baseline'].iloc[0]} (points)")
        ax.label_outer()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
