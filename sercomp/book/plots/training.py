"""Figures of augmentation, fine-tuning and adversarial training."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import signal

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.report.figures import new_axes
from sercomp.report.theme import BLUE, INK, ORANGE, palette


def plot_spectrograms(waveforms: Mapping[str, np.ndarray]) -> Figure:
    """Spectrograms side by side, on one scale of 70 dB."""
    figure = Figure(figsize=(7.5, 2.7))
    panels = figure.subplots(1, len(waveforms), sharey=True)
    spectra = [signal.spectrogram(samples, SAMPLE_RATE, "hann", 400, 320) for samples in waveforms.values()]
    loudest = max(power.max() for *_, power in spectra)
    for ax, title, (hertz, seconds, power) in zip(panels, waveforms, spectra, strict=True):
        decibels = 10 * np.log10(np.maximum(power / loudest, 1e-7))
        mesh = ax.pcolormesh(seconds, hertz / 1000, decibels, cmap="magma", vmin=-70, vmax=0)
        ax.set(title=title, xlabel="Time (s)")
    panels[0].set_ylabel("Frequency (kHz)")
    figure.colorbar(mesh, ax=panels, label="Level (dB)", pad=0.02)
    return figure


def plot_movement(moved: pd.DataFrame) -> Axes:
    """A bar for each weight matrix: how far it ``moved`` for its size."""
    ax = new_axes(height=0.8 + 0.2 * len(moved))
    ax.barh(moved["weights"], 100 * moved["moved"], color=BLUE)
    ax.set(xlabel="Change (% of the matrix's norm)", ylabel="Weight matrix, input first")
    ax.invert_yaxis()
    ax.grid(False, axis="y")
    return ax


def plot_stopping_losses(history: pd.DataFrame) -> Figure:
    """The stopping speakers' loss at each check: a panel for each set of ``targets``, a line for each ``method``."""
    figure, checks = Figure(figsize=(7.5, 2.9)), history.dropna(subset="stopping_loss")
    panels, colours = figure.subplots(1, checks["targets"].nunique(), sharey=True), palette(checks["method"])
    for ax, (targets, runs) in zip(panels, checks.groupby("targets", sort=False), strict=True):
        for (method, run), marker in zip(runs.groupby("method", sort=False), "osD", strict=False):
            ax.plot(run["step"], run["stopping_loss"], marker=marker, markersize=4, color=colours[method], label=method)
        ax.set_title(f"for {targets}".replace("+", ", ", 1).replace("+", ",\n"), fontsize="small")
        ax.set(xlabel="Step", xticks=runs["step"].unique())
    panels[0].set_ylabel("Cross-entropy")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(colours))
    return figure


def plot_boundaries(
    source: np.ndarray, y: np.ndarray, target: np.ndarray, truth: np.ndarray, scores: Mapping[str, Callable]
) -> Figure:
    """Two classes in a source and a target, and the line where each model's score is zero."""
    figure, both = Figure(figsize=(7.5, 3.5)), np.vstack([source, target])
    grid = np.stack(np.meshgrid(*np.linspace(both.min(axis=0), both.max(axis=0), 120).T), axis=-1)
    panels, colours = figure.subplots(1, len(scores), sharey=True), np.array([BLUE, ORANGE])
    for ax, (title, score) in zip(panels, scores.items(), strict=True):
        ax.scatter(*source.T, s=9, c=colours[y], linewidths=0, label="source")
        ax.scatter(*target.T, s=12, c=colours[truth], marker="x", linewidths=0.7, label="target (labels hidden)")
        ax.contour(grid[..., 0], grid[..., 1], score(grid.reshape(-1, 2)).reshape(grid.shape[:2]), [0], colors=INK)
        ax.set(title=title, xlabel="Feature 1")
    panels[0].set_ylabel("Feature 2")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, markerscale=2)
    return figure
