"""Figures of augmentation and fine-tuning."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import signal

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.book.plots.panels import panels
from sercomp.report.figures import new_axes, whole_figure
from sercomp.report.theme import BLUE


def plot_spectrograms(waveforms: Mapping[str, np.ndarray]) -> Figure:
    """Spectrograms side by side, on one scale of 70 dB."""
    spectra = {title: signal.spectrogram(sound, SAMPLE_RATE, "hann", 400, 320) for title, sound in waveforms.items()}
    loudest = max(power.max() for *_, power in spectra.values())
    for ax, (hertz, seconds, power) in panels(spectra, 2.7, "Time (s)", "Frequency (kHz)"):
        decibels = 10 * np.log10(np.maximum(power / loudest, 1e-7))
        mesh = ax.pcolormesh(seconds, hertz / 1000, decibels, cmap="magma", vmin=-70, vmax=0)
    ax.figure.colorbar(mesh, ax=ax.figure.axes, label="Level (dB)", pad=0.02)
    return whole_figure(ax)


def plot_movement(moved: pd.DataFrame) -> Axes:
    """A bar for each weight matrix: how far it ``moved`` for its size."""
    ax = new_axes(height=0.8 + 0.2 * len(moved))
    ax.barh(moved["weights"], 100 * moved["moved"], color=BLUE)
    ax.set(xlabel="Change (% of the matrix's norm)", ylabel="Weight matrix, input first")
    ax.invert_yaxis()
    ax.grid(False, axis="y")
    return ax
