"""The curves of a search: what it sees on the sources, beside what happens on the targets."""

import pandas as pd
from matplotlib.figure import Figure

from sercomp.report.theme import INK, palette


def plot_search_curves(curves: pd.DataFrame) -> Figure:
    """Fitness and target UAR against evaluations: a thin line for each seed and a thick one for their mean."""
    figure = Figure(figsize=(7.5, 3.7))
    on_sources, on_targets = figure.subplots(1, 2)
    colours = palette(curves["method"])
    for method, rows in curves.groupby("method", sort=False):
        for ax, column, factor in ((on_sources, "fitness", 1), (on_targets, "target_uar", 100)):
            by_seed = factor * rows.pivot(index="evaluations", columns="seed", values=column)
            ax.plot(by_seed, color=colours[method], linewidth=0.6, alpha=0.4)
            ax.plot(by_seed.mean(axis=1), color=colours[method], linewidth=2.4, label=method)
    on_targets.axhline(100 * curves["all_features_uar"].mean(), color=INK, linestyle="--", label="all features")
    on_sources.set(xlabel="Fitness values computed", ylabel="Best fitness on the sources")
    on_targets.set(xlabel="Fitness values computed", ylabel="Mean UAR on the targets (%)")
    for ax in figure.axes:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    figure.legend(*on_targets.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
