"""A figure with sliders that works in static HTML. Python computes every state, and the page only looks them up."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path

import jinja2
from IPython.display import HTML, display
from matplotlib.axes import Axes

from sercomp.report.figures import image_address

#: The point to ring, in the axes' units, and the sentence to show.
State = tuple[float, float, str]


def explore(
    ax: Axes,
    sliders: Mapping[str, Sequence[float]],
    start: Sequence[float],
    state_of: Callable[..., State],
    caption: str,
    alt: str,
) -> None:
    """Show ``ax`` with a slider for each list of values. ``state_of`` takes one value from each."""
    # Drawn first, because that fixes the layout on which the ring's places depend.
    image = image_address(ax)
    to_shares = ax.transData + ax.figure.transFigure.inverted()
    states = [
        [*(100 * to_shares.transform((x, y))).round(2).tolist(), reading]
        for x, y, reading in (state_of(*values) for values in product(*sliders.values()))
    ]
    template = jinja2.Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
    page = template.render(
        image=image,
        alt=alt,
        caption=caption,
        states=states,
        sliders={label: [f"{value:g}" for value in values] for label, values in sliders.items()},
        start=[list(values).index(value) for values, value in zip(sliders.values(), start, strict=True)],
    )
    display(HTML(page))
