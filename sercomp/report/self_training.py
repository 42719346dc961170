"""The figure of the chapter on what works."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from sercomp.report.theme import palette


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
