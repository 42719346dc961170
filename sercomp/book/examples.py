"""Waveforms and diagrams that chapters use as illustrations."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.audio.speech import keep_speech, set_level
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.corpora.locate import clips_on_disk
from sercomp.evaluation.scenarios import ACTED, Transfer
from sercomp.report.figures import new_axes
from sercomp.report.theme import INK, ORANGE, SKY


class Example(NamedTuple):
    """A recording, the speech that the encoder hears of it, and words that say what it is."""

    recording: np.ndarray
    speech: np.ndarray
    description: str


def example_voice(corpus: str = "emodb") -> Example:
    """A real clip when the corpus is on disk, and otherwise a synthesised voice. Both get a second of hiss around."""
    clips = clips_on_disk(corpus)
    voice = 0.3 * harmonic_buzz(2) if clips.empty else decode(clips["path"][0]).resampled()
    hiss = np.random.default_rng(0).normal(0, voice.std() / 200, SAMPLE_RATE)
    recording = np.concatenate([hiss, voice, hiss]).astype(np.float32)
    if clips.empty:
        # The detector is right that a buzz is not speech, so the known voice stands in for its answer.
        return Example(recording, set_level(voice), "a synthesised voice, cut where it is known to start and end")
    return Example(recording, keep_speech(recording), f"clip {clips['id'][0]} of {corpus}, with hiss added around it")


def draw_bars(parts: pd.DataFrame, colours: dict[str, str], unit: str, height: float = 2.6) -> Axes:
    """Horizontal bars, one for each row, cut into the parts that the columns name."""
    ax = new_axes(height=height)
    parts.iloc[::-1].plot.barh(stacked=True, color=colours, width=0.7, ax=ax)
    ax.set(xlabel=unit, ylabel="")
    ax.grid(False, axis="y")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def draw_masks(masks: Sequence[np.ndarray] | np.ndarray, names: Sequence[str], height: float = 2.2) -> Axes:
    """Masks as rows of cells, dark where a feature is kept."""
    ax = new_axes(height=height)
    ax.pcolormesh(np.array(masks)[::-1], cmap="Blues", vmin=-0.1, vmax=1.25, edgecolors="white", linewidth=1)
    ax.set_yticks(np.arange(len(names)) + 0.5, names[::-1], color=INK)
    ax.set_xlabel("Feature")
    return ax


def draw_roles(scenarios: Mapping[str, Sequence[Transfer]]) -> Axes:
    """A grid that shows which corpora are the sources and the targets of each run."""
    runs = [(name, transfer) for name, transfers in scenarios.items() for transfer in transfers]
    roles = pd.DataFrame(
        [dict.fromkeys(run.sources, "source") | dict.fromkeys(run.targets, "target") for _, run in runs],
        index=[name for name, _ in runs],
        columns=[*ACTED, "urdu"],
    )
    ax = new_axes(height=0.32 * len(runs) + 0.6)
    style = {"cmap": [SKY + "66", ORANGE], "cbar": False, "linewidths": 2, "annot_kws": {"color": INK}}
    sns.heatmap(roles == "target", mask=roles.isna(), annot=roles.fillna(""), fmt="", ax=ax, **style)
    ax.set(xlabel="Corpus", ylabel="Scenario")
    ax.grid(False)
    return ax
