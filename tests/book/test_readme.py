import re

from sercomp.book.page import row
from sercomp.book.records import recorded
from sercomp.book.sources import book_root


def test_the_readmes_table_agrees_with_the_recorded_ones():
    stated = re.findall(r"^\| `(\S+)`:.* (\S+) \| (\S+) to (\S+) \|$", (book_root() / "README.md").read_text(), re.M)
    tables = "leave-one-out-benchmark", "recipes", "larger-encoder", "recipes", "recipes"
    for table, (method, *figures) in zip(tables, stated, strict=True):
        measured = row(recorded(table), target="mean", method=method)[["uar", "low", "high"]]
        assert figures == [f"{100 * value:.1f}" for value in measured]
