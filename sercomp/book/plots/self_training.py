"""The figures of self-training."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import softmax

from sercomp.book.plots.panels import panels, scatter_emotions, with_legend
from sercomp.report.figures import new_axes
from sercomp.report.theme import INK


def plot_score_maps(scores: Mapping[str, np.ndarray], y: np.ndarray, classes: np.ndarray) -> Figure:
    """A panel for each clips-by-classes array. Each class has a direction, and pulls a clip by its score."""
    angles = 2 * np.pi * (np.arange(len(classes)) + 0.5) / len(classes)
    corners = np.column_stack([np.cos(angles), np.sin(angles)])
    for ax, table in panels(scores, 3.9, "Class scores, projected", ""):
        centred = table - table.mean(axis=1, keepdims=True)
        scatter_emotions(ax, softmax(centred / centred.std(), axis=1) @ corners, y, size=9, alpha=0.7)
        for name, corner in zip(classes, corners, strict=True):
            ax.annotate(f"answer: {name}", 1.1 * corner, ha="center", va="center", fontsize="small")
        ax.set(xlim=(-1.15, 1.15), ylim=(-0.9, 0.9), xticks=[0], yticks=[0], xticklabels=[], yticklabels=[])
    return with_legend(ax, len(classes), markerscale=2)


def plot_gain_and_risk(grid: pd.DataFrame, chosen: pd.Series) -> Axes:
    """``gain`` against ``risk``, with a line for each ``anchor`` along which ``balance`` grows."""
    ax, lines = new_axes(), grid.sort_values("balance").groupby("anchor")
    for (anchor, rows), colour, marker in zip(lines, sns.color_palette("mako_r", len(lines)), "osD^", strict=True):
        risk, gain = 100 * rows[["risk", "gain"]].to_numpy().T
        ax.plot(risk, gain, marker=marker, color=colour, label=f"anchor {anchor:g}")
        ax.plot(risk[0], gain[0], marker, color=colour, markerfacecolor="white")
    place = 100 * chosen["risk"], 100 * chosen["gain"]
    ax.plot(*place, "o", color=INK, markerfacecolor="none", markersize=15)
    ax.axline(place, slope=1, color=INK, linestyle="--", linewidth=1)
    ax.set(xlabel="Risk: UAR lost in the worst group (points)", ylabel="UAR gained on fair samples (points)")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
