"""The table with which a chapter judges a paper's claims."""

from collections.abc import Iterable

import pandas as pd


def held(*comparisons: pd.Series) -> str:
    """Whether a claim held that needs each of these paired leads to be above zero."""
    shown = [comparison["low"] > 0 for comparison in comparisons]
    if all(shown):
        return "Yes"
    if any(shown):
        return "In part"
    return "No" if any(comparison["high"] < 0 for comparison in comparisons) else "Not shown"


def claim_table(claims: Iterable[tuple[str, str, str]]) -> str:
    """Markdown, which wraps, with a row for each claim, measurement and verdict."""
    rows = [("The paper's claim", "Our measurement", "Held?"), ("---",) * 3, *claims]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def reversed_lead(comparison: pd.Series) -> pd.Series:
    """A paired lead as the baseline sees it."""
    return -comparison[["difference", "high", "low"]].set_axis(["difference", "low", "high"])
