"""The figures that the report and several chapters share. They take tidy tables with scores from 0 to 1."""

import base64
import io
from itertools import cycle

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sercomp.report.theme import INK, palette

_MARKERS = "osD^vP<>X*"


def new_axes(width: float = 7.5, height: float = 3.6) -> Axes:
    """Axes on a figure that pyplot does not know of, so it is shown only when asked for."""
    return Figure(figsize=(width, height)).subplots()


def plot_intervals(
    table: pd.DataFrame, value: str = "uar", x: str = "target", hue: str = "method", ax: Axes | None = None
) -> Axes:
    """Dots with their ``low`` to ``high`` intervals, grouped by ``x``. A dot without an interval is hollow.

    With ``value="difference"`` it draws a paired comparison around zero.
    """
    ax = ax or new_axes(height=3.8)
    places = {name: place for place, name in enumerate(table[x].unique())}
    colours = palette(table[hue])
    offsets = (np.arange(len(colours)) - (len(colours) - 1) / 2) * min(0.16, 0.75 / len(colours))
    for (name, rows), offset, marker in zip(table.groupby(hue, sort=False), offsets, cycle(_MARKERS), strict=False):
        place, colour, bare = rows[x].map(places) + offset, colours[name], rows["low"].isna()
        ax.vlines(place, 100 * rows["low"], 100 * rows["high"], color=colour, linewidth=1.6)
        ax.plot(place[~bare], 100 * rows.loc[~bare, value], marker, color=colour, label=_legend_entry(name, rows))
        ax.plot(place[bare], 100 * rows.loc[bare, value], marker, color=colour, markerfacecolor="white")
    ax.set_xticks(list(places.values()), [_literal(name) for name in places])
    ax.set(xlabel=x.replace("_", " ").capitalize(), xlim=(-0.6, len(places) - 0.4), ylabel="UAR (%)")
    ax.grid(False, axis="x")
    if value == "difference":
        ax.axhline(0, color=INK, linewidth=1)
        ax.set_ylabel(f"UAR minus {_literal(', '.join(table['baseline'].unique()))} (points)")
    _, entries = ax.get_legend_handles_labels()
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3 if all(len(entry) < 22 for entry in entries) else 2)
    return ax


def plot_curves(
    table: pd.DataFrame, x: str, hue: str, value: str = "uar", ax: Axes | None = None, legend: bool = True
) -> Axes:
    """A line of ``value`` against ``x`` for each ``hue``, with a band where the table has ``low`` and ``high``."""
    ax = ax or new_axes()
    colours = palette(table[hue])
    for (name, rows), marker in zip(table.groupby(hue, sort=False), cycle(_MARKERS), strict=False):
        dots, label = marker if len(rows) <= 15 else "", _legend_entry(name, rows)
        ax.plot(rows[x], 100 * rows[value], label=label, color=colours[name], marker=dots, markersize=4)
        if "low" in rows:
            ax.fill_between(rows[x], 100 * rows["low"], 100 * rows["high"], color=colours[name], alpha=0.12, lw=0)
    ax.set(xlabel=x.replace("_", " ").capitalize(), ylabel="UAR (%)" if value == "uar" else f"{value} (%)")
    if legend:
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def plot_matrix(shares: pd.DataFrame, label: str, ax: Axes | None = None, lowest: float = 0) -> Axes:
    """A table of shares as a heat map in percent. Its axes are named by the index and the columns."""
    ax = ax or new_axes(5.6, 4)
    bar = {"label": f"{label} (%)"}
    sns.heatmap(100 * shares, annot=True, fmt=".0f", cmap="mako_r", vmin=lowest, vmax=100, cbar_kws=bar, ax=ax)
    ax.tick_params(axis="y", rotation=0)
    return ax


def whole_figure(drawing: Figure | Axes) -> Figure:
    figure = drawing.figure
    assert isinstance(figure, Figure)
    return figure


def image_address(drawing: Figure | Axes) -> str:
    """The figure as a PNG data address, for a page that needs no other file."""
    image = io.BytesIO()
    whole_figure(drawing).savefig(image, format="png", dpi=130, facecolor="white")
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"


def _legend_entry(name: object, rows: pd.DataFrame) -> str:
    return _literal(f"{name} (access: {rows['access'].iloc[0]})" if "access" in rows else name)


def _literal(text: object) -> str:
    """Keep Matplotlib from reading a user's name as mathematics."""
    return str(text).replace("$", r"\$")
