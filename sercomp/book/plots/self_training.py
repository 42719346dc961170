"""The figures of self-training."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sercomp.report.figures import new_axes
from sercomp.report.theme import INK, palette


def plot_score_maps(scores: Mapping[str, np.ndarray], y: np.ndarray, classes: np.ndarray) -> Figure:
    """A panel for each clips-by-classes array. Each class has a direction, and pulls a clip by its score."""
    angles = 2 * np.pi * (np.arange(len(classes)) + 0.5) / len(classes)
    corners, figure = np.column_stack([np.cos(angles), np.sin(angles)]), Figure(figsize=(7.5, 3.9))
    for ax, (title, table) in zip(figure.subplots(1, len(scores)), scores.items(), strict=True):
        centred = table - table.mean(axis=1, keepdims=True)
        places = np.exp(centred / centred.std())
        places = places / places.sum(axis=1, keepdims=True) @ corners
        for (name, colour), corner, marker in zip(
            palette(classes).items(), corners, "^osD" * len(classes), strict=False
        ):
            across, up = places[y == name].T
            ax.scatter(across, up, s=9, color=colour, marker=marker, alpha=0.7, lw=0, label=name)
            ax.annotate(f"answer: {name}", 1.1 * corner, ha="center", va="center", fontsize="small")
        ax.set(
            title=title, xlim=(-1.15, 1.15), ylim=(-0.9, 0.9), xticks=[0], yticks=[0], xticklabels=[], yticklabels=[]
        )
        ax.set(xlabel="Class scores, projected")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=len(classes), markerscale=2)
    return figure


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
