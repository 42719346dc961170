import re

from sercomp.book.page import row
from sercomp.book.records import recorded
from sercomp.book.sources import book_root


def test_the_readmes_table_agrees_with_the_recorded_ones():
    stated = re.findall(r"^\| `(\S+)`:.* \| (\S+) \| ([^|]+) \|$", (book_root() / "README.md").read_text(), re.M)
    tables, larger = ("leave-one-out-benchmark", "recipes", "recipes", "recipes"), recorded("larger-encoder")
    for table, (method, on_small, on_large) in zip(tables, stated, strict=True):
        assert on_small == f"{100 * row(recorded(table), target='mean', method=method)['uar']:.1f}"
        if method in set(larger["method"]):
            measured = 100 * row(larger, target="mean", method=method)[["uar", "low", "high"]]
            assert on_large == "{:.1f} ({:.1f} to {:.1f})".format(*measured)
        else:
            assert on_large == "not measured"
