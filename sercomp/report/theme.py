"""One colour-blind-safe look, in which a corpus, an emotion or a method keeps its colour."""

import zlib
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = sns.color_palette("colorblind").as_hex()
INK = "#222222"

_COLOURS = {
    "emodb": BLUE,
    "ravdess": ORANGE,
    "cremad": GREEN,
    "tess": PURPLE,
    "nemo": SKY,
    "urdu": RED,
    "bangla": BROWN,
    "korean": PINK,
    "emovo": YELLOW,
    "eyase": GREY,
    "mean": INK,
    "angry": RED,
    "happy": GREEN,
    "neutral": GREY,
    "sad": BLUE,
    "full": INK,
    "random-subset": GREY,
    "standard-ga": ORANGE,
    "generalization-ga": BLUE,
    "generalization-ga-strict": GREEN,
    "generalization-pso": SKY,
    "corpus-zscore": GREEN,
    "coral": SKY,
    "network": BROWN,
    "dann": RED,
    "dann-sources": PINK,
    "mmd": PURPLE,
    "fstsl": PURPLE,
    "ensemble-selection": BROWN,
    "adaptive-svm": RED,
    "incremental-svm": PURPLE,
    "recommended": GREEN,
    "recommended-adapted": RED,
    "self-training": PURPLE,
    "recommended-augmented": PURPLE,
    "100,000 values": BLUE,
    "100,000 values, strict": GREEN,
    "by clip": RED,
    "by speaker": BLUE,
}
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
