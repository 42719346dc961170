"""What a chapter puts on its page. Everything here looks the same in JupyterLab and in the built book."""

from html import escape
from textwrap import dedent

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sercomp.errors import unknown_name
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.report.figures import image_address, whole_figure
from sercomp.report.tables import table_html
from sercomp.report.theme import use_theme

_SEEDS = {"quick": 1, "full": FEWEST_SEEDS}


def begin(profile: str, seeds: int | None = None) -> int:
    """Set the book's theme, and return how many seeds the live runs use."""
    if profile not in _SEEDS:
        raise unknown_name("profile", profile, _SEEDS)
    use_theme()
    return seeds or _SEEDS[profile]


def say(text: str) -> None:
    """Show Markdown prose whose numbers were just computed."""
    display(Markdown(dedent(text).strip()))


def show(figure: Figure | Axes, caption: str, alt: str) -> None:
    """Show a figure with a caption that states its finding, and a description for those who cannot see it."""
    image = f'<img src="{image_address(figure)}" alt="{escape(alt)}" style="max-width:100%;background:white">'
    plt.close(whole_figure(figure))
    display(HTML(f'<figure class="result">{image}<figcaption>{escape(caption)}</figcaption></figure>'))


def show_table(table: pd.DataFrame, caption: str) -> None:
    """Show a table, with scores in percent. The caption says whether it is live or recorded."""
    body = f'<div style="overflow-x:auto">{table_html(table)}</div>'
    display(HTML(f'<figure class="result">{body}<figcaption>{escape(caption)}</figcaption></figure>'))


def row(table: pd.DataFrame, **values: object) -> pd.Series:
    """The one row of a table whose columns hold these values."""
    matching = table[(table[list(values)] == pd.Series(values)).all(axis=1)]
    if len(matching) != 1:
        raise LookupError(f"{len(matching)} rows match {values}.")
    return matching.iloc[0]


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def points(difference: float) -> str:
    return f"{100 * abs(difference):.1f} points"


def signed(difference: float) -> str:
    return f"{100 * difference:+z.1f}".replace("-", "−")


def lead(comparison: pd.Series) -> str:
    """Words for a row of `Evaluation.compare`, as in "1.2 points behind (95% interval −2.0 to −0.4)"."""
    words = f"{points(comparison['difference'])} {'ahead' if comparison['difference'] >= 0 else 'behind'}"
    if pd.isna(comparison["low"]):
        return f"{words} (too few speakers for an interval)"
    return f"{words} (95% interval {signed(comparison['low'])} to {signed(comparison['high'])})"
