"""Two-dimensional pictures of FSTSL and of active learning. The points are made up; the methods are the real ones."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.methods.contract import fit_with
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.voting import STRATEGIES
from sercomp.methods.fstsl import fstsl
from sercomp.report.theme import INK, palette


def plot_shifted_feature() -> Figure:
    """FSTSL's boundary without and with the MMD term, when the target has moved along the better feature."""
    rng = np.random.default_rng(0)
    y = np.tile(["angry", "sad"], 100)
    source, target = np.where(y == "angry", 1, -1)[:, None] * [1.9, 1.4] + rng.normal(size=(2, len(y), 2))
    target[:, 0] += 6
    grid = np.stack(np.meshgrid(np.linspace(-5.5, 11.5, 50), np.linspace(-5, 5, 50)), axis=2)
    figure = Figure(figsize=(7.5, 3.3))
    for ax, mmd in zip(figure.subplots(1, 2, sharey=True), (0, 1), strict=True):
        model = fit_with(fstsl(mmd=mmd, sparsity=0.01), source, y, X_target=target)
        _scatter(ax, source, y, "source", marker="o", alpha=0.35)
        _scatter(ax, target, y, "target", marker="^")
        side = model.decision_function(grid.reshape(-1, 2)).reshape(grid.shape[:2])
        ax.contour(grid[..., 0], grid[..., 1], side, [0], colors=INK)
        title = f"{'With' if mmd else 'Without'} the MMD term: {model.score(target, y):.0%} of the target right"
        ax.set_title(title, fontsize="small")
        ax.set(xlabel="Feature 1, which the studio moves", ylabel=None if mmd else "Feature 2")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4, markerscale=2)
    return figure


def plot_labelling_choices(budget: int = 30) -> Figure:
    """The clips that each strategy labels. Every feature is a noisy view of the plane that is drawn."""
    rng = np.random.default_rng(0)
    codes = np.arange(400) % 4
    y = np.array(FOUR_EMOTIONS)[codes]
    planes = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]])[codes] + rng.normal(0, 0.6, (2, len(y), 2))
    source, target = planes @ rng.normal(size=(2, 120)) + rng.normal(0, 0.7, (2, len(y), 120))
    figure = Figure(figsize=(7.5, 3.2))
    for ax, strategy in zip(figure.subplots(1, 3, sharey=True), STRATEGIES, strict=True):
        chosen = EnsembleSelection(strategy, (20, 4)).fit(source, y, target, y.take, budget).labelled_
        _scatter(ax, planes[1], y, "", alpha=0.6)
        ax.scatter(*planes[1, chosen].T, s=42, facecolors="none", edgecolors=INK, label="labelled")
        ax.set(title=strategy, xlabel="Made-up axis 1")
    figure.axes[0].set_ylabel("Made-up axis 2")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=5, markerscale=1.5)
    return figure


def _scatter(ax: Axes, points: np.ndarray, y: np.ndarray, side: str, marker: str = "o", alpha: float = 1) -> None:
    for emotion, colour in palette(y).items():
        label = f"{side} {emotion}".strip()
        across, up = points[y == emotion].T
        ax.scatter(across, up, s=14, color=colour, marker=marker, alpha=alpha, lw=0, label=label)
