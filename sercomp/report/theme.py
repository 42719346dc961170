"""One colour-blind-safe look, in which a corpus, an emotion or a method keeps its colour."""

import zlib
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = sns.color_palette("colorblind").as_hex()
INK = "#222222"

#: The corpora, emotions, methods and variants that keep each colour.
_NAMES = {
    BLUE: ("emodb", "sad", "generalization-ga", "100,000 values", "by speaker"),
    ORANGE: ("ravdess", "standard-ga"),
    GREEN: ("cremad", "happy", "recommended", "corpus-zscore", "generalization-ga-strict", "100,000 values, strict"),
    RED: ("urdu", "angry", "recommended-adapted", "dann", "adaptive-svm", "by clip"),
    PURPLE: ("tess", "self-training", "recommended-augmented", "mmd", "fstsl", "incremental-svm"),
    BROWN: ("bangla", "network", "ensemble-selection"),
    PINK: ("korean", "dann-sources"),
    GREY: ("eyase", "neutral", "random-subset"),
    YELLOW: ("emovo",),
    SKY: ("nemo", "recommended-robust", "generalization-pso", "coral"),
    INK: ("mean", "full"),
}
_COLOURS = {name: colour for colour, names in _NAMES.items() for name in names}
_SPARE = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, BROWN)


def palette(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name. A name without one of its own gets a spare colour that is not yet in use."""
    names = list(dict.fromkeys(names))
    colours = {name: _COLOURS[family] for name in names if (family := str(name).split(":")[0]) in _COLOURS}
    for name in (name for name in names if name not in colours):
        first = zlib.crc32(str(name).encode()) % len(_SPARE)
        order = _SPARE[first:] + _SPARE[:first]
        colours[name] = min(order, key=list(colours.values()).count)
    return {name: colours[name] for name in names}


def theme() -> dict[Any, Any]:
    """The theme as Matplotlib settings."""
    return {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("notebook", font_scale=0.9),
        "axes.prop_cycle": cycler(color=sns.color_palette("colorblind")),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "figure.constrained_layout.use": True,
        "figure.figsize": (7.5, 3.6),
        "grid.color": "#e6e6e6",
        "legend.frameon": False,
    }


def use_theme() -> None:
    mpl.rcParams.update(theme())
