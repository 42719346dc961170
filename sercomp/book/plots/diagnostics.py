"""Single figures that show whether a method did what it promises."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sercomp.report.figures import new_axes, plot_intervals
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


def plot_guarantee(points: pd.DataFrame) -> Axes:
    """The risk on each ``target`` for each set of ``sources``, against the one risk that was ``asked`` for."""
    ax = plot_intervals(points.assign(low=points["low"].clip(0)), value="risk", hue="sources")
    ax.axhline(100 * points["asked"].iloc[0], color=INK, linestyle="--")
    ax.set(xlabel="Tested on (dashed: the risk that was asked for)", ylabel="Errors among accepted clips (%)")
    ax.set_xticks(ax.get_xticks(), [label.get_text().replace(" ", "\n", 1) for label in ax.get_xticklabels()])
    return ax
