"""Pictures of calibration: the idea on made-up points, and the reliability diagram."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sercomp.book.plots.panels import panels, scatter_emotions, with_legend
from sercomp.methods.linear.calibration import fit_temperature
from sercomp.report.figures import new_axes
from sercomp.report.theme import BLUE, GREY, INK, ORANGE


def plot_reliability(curves: Mapping[str, pd.DataFrame]) -> Axes:
    """Accuracy against confidence for up to two named tables of `reliability` bins."""
    ax = new_axes(5.2, 4)
    ax.plot([25, 100], [25, 100], ":", color=INK, label="perfect")
    for (name, bins), colour, style in zip(curves.items(), (ORANGE, BLUE), ("--", "-"), strict=False):
        ax.plot(100 * bins["confidence"], 100 * bins["accuracy"], style, color=colour, label=name)
        ax.scatter(100 * bins["confidence"], 100 * bins["accuracy"], 500 * bins["share"], color=colour)
    ax.set(xlabel="Confidence (%)", ylabel="Accuracy (%)")
    ax.legend(loc="lower right")
    return ax


def plot_temperatures(n_clips: int = 200) -> Figure:
    """One boundary on a source and on a shifted corpus, with the doubt that each one's own temperature gives."""
    rng, codes = np.random.default_rng(0), np.arange(n_clips) % 2
    for ax, offset in panels({"New speakers of the source": (0.0, 0.0), "A new corpus": (1.4, 1.0)}, 3.2):
        X = rng.normal(size=(n_clips, 2)) + offset + np.outer(2 * codes - 1, (1.5, 0))
        temperature = fit_temperature(np.outer(X[:, 0], (-0.5, 0.5)), codes, np.full(n_clips, 1 / n_clips))
        reach = temperature * np.log(0.9 / 0.1)
        ax.axvspan(-reach, reach, color=GREY, alpha=0.25, linewidth=0, label="confidence under 0.9")
        ax.axvline(0, color=INK, linewidth=1)
        scatter_emotions(ax, X, np.array(["sad", "angry"])[codes], size=16)
        ax.set(title=f"{ax.get_title()}: best T = {temperature:.2f}", xlim=(-5.5, 6.5))
    return with_legend(ax, 3)
