import re

import pandas as pd

from sercomp.book.page import row
from sercomp.book.records import recorded
from sercomp.book.sources import book_root


def test_the_readmes_table_agrees_with_the_recorded_ones():
    scores = pd.concat([recorded("leave-one-out-benchmark"), recorded("recipes")])
    stated = re.findall(r"^\| `(\S+)`:.* (\S+) \| (\S+) to (\S+) \|$", (book_root() / "README.md").read_text(), re.M)
    assert len(stated) == 3
    for method, *figures in stated:
        measured = row(scores, target="mean", method=method)[["uar", "low", "high"]]
        assert figures == [f"{100 * value:.1f}" for value in measured]
