"""The figures that the report and several chapters share. They take tidy tables with scores from 0 to 1."""

import base64
import io
import re
from itertools import cycle

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sercomp.report.theme import BLUE, GREEN, INK, RED, palette

_MARKERS = "osD^vP<>X*"
_ACCESS_STYLES = {"none": (BLUE, "o"), "unlabelled": (RED, "D"), "labelled": (GREEN, "s")}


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


def plot_ranking(paired: pd.DataFrame) -> Axes:
    """Each method's paired lead over one baseline, with its interval, in order and coloured by access."""
    ax, ordered = new_axes(height=1.2 + 0.27 * len(paired)), paired.sort_values("difference").reset_index(drop=True)
    for access, rows in ordered.groupby("access"):
        colour, marker = _ACCESS_STYLES[access]
        ax.hlines(rows.index, 100 * rows["low"], 100 * rows["high"], color=colour)
        ax.plot(100 * rows["difference"], rows.index, marker, color=colour, label=f"access: {access}")
    ax.axvline(0, color=INK, linewidth=1)
    ax.set_yticks(ordered.index, ordered["method"])
    ax.set(xlabel=f"UAR minus {paired['baseline'].iloc[0]} (points)", ylim=(-0.6, len(ordered) - 0.4))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, columnspacing=0.8, handletextpad=0.1)
    return ax


def plot_bars(table: pd.DataFrame) -> Axes:
    """A labelled bar of UAR for each method, with its interval, coloured by access."""
    ax, table = new_axes(height=0.75 + 0.32 * len(table)), table.reset_index(drop=True)
    for access, rows in table.groupby("access"):
        reach = 100 * rows[["low", "high"]].sub(rows["uar"], axis=0).abs().to_numpy(float).T
        bars = ax.barh(rows.index, 100 * rows["uar"], xerr=reach, color=_ACCESS_STYLES[access][0], height=0.7)
        ax.bar_label(
            bars, [f"{100 * uar:.1f}  (access: {access})" for uar in rows["uar"]], label_type="center", color="w"
        )
    ax.set_yticks(table.index, table["method"])
    ax.set(xlabel="UAR on unseen corpora (%)", xlim=(0, 100), ylim=(len(table) - 0.5, -0.5))
    ax.grid(False, axis="y")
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
    """Keep Matplotlib from reading a user's name as mathematics, or from dropping it for a leading underscore."""
    return re.sub("^_", " _", str(text).replace("$", r"\$"))
