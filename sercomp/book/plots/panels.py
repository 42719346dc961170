"""What figures of several panels share."""

from collections.abc import Callable, Iterator, Mapping
from itertools import cycle
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sercomp.report.figures import whole_figure
from sercomp.report.theme import palette

T = TypeVar("T")


def panels(
    contents: Mapping[str, T], height: float, xlabel: str = "Feature 1", ylabel: str = "Feature 2"
) -> Iterator[tuple[Axes, T]]:
    """A row of panels on one vertical scale. Each has a key of ``contents`` as its title, and comes with its value."""
    row = Figure(figsize=(7.5, height)).subplots(1, len(contents), sharey=True, squeeze=False)[0]
    for ax, (title, content) in zip(row, contents.items(), strict=True):
        ax.set(title=title, xlabel=xlabel, ylabel=ylabel if ax is row[0] else "")
        yield ax, content


def with_legend(ax: Axes, ncols: int, markerscale: float = 1) -> Figure:
    """The figure of this panel, with the panel's legend under the whole of it."""
    figure = whole_figure(ax)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=ncols, markerscale=markerscale)
    return figure


def scatter(ax: Axes, points: np.ndarray, size: float, colour: Any, **style: Any) -> None:
    ax.scatter(points[:, 0], points[:, 1], size, colour, **style)


def scatter_emotions(ax: Axes, points: np.ndarray, y: np.ndarray, size: float = 12, alpha: float = 1) -> None:
    for (emotion, colour), marker in zip(palette(np.unique(y)).items(), cycle("^osD"), strict=False):
        scatter(ax, points[y == emotion], size, colour, marker=marker, alpha=alpha, linewidths=0, label=emotion)


def on_grid(function: Callable[[np.ndarray], np.ndarray], *points: np.ndarray) -> tuple[np.ndarray, ...]:
    """What `contour` needs to draw a function of two features wherever there are points."""
    everything = np.vstack(points)
    across, up = np.meshgrid(*np.linspace(everything.min(axis=0), everything.max(axis=0), 300).T)
    return across, up, function(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)
