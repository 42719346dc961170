import pytest

from sercomp.book.build import build_book
from sercomp.book.records import book_root
from sercomp.errors import SercompError

CHAPTER = """\
# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A chapter

# %% tags=["parameters"]
profile = "unset"

# %%
{}
"""


@pytest.fixture
def small_book(tmp_path, monkeypatch):
    for folder in ("book", "notebooks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "book" / "index.md").write_text("# Start\n")
    (tmp_path / "_config.yml").write_text("execute:\n  execute_notebooks: 'off'\n")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/index\nchapters:\n- glob: notebooks/*\n")
    (tmp_path / "notebooks" / "good.py").write_text(CHAPTER.format("print(profile.upper() * 2)"))
    (tmp_path / "notebooks" / "bad.py").write_text(CHAPTER.format("1 / 0"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "_build" / "html" / "notebooks"


def test_one_chapter_runs_alone_with_its_profile(small_book):
    assert build_book(["good"], "full", strict=True).exists()
    assert "FULLFULL" in (small_book / "good.html").read_text()
    assert "has not been executed" in (small_book / "bad.html").read_text()


def test_a_failing_cell_fails_the_build_by_name(small_book):
    with pytest.raises(SercompError, match=r"(?s)chapter bad failed in code cell 3 with ZeroDivisionError.*1 / 0"):
        build_book(["bad"])
    with pytest.raises(SercompError, match="Unknown chapter 'god'"):
        build_book(["god"])


def test_every_recorded_table_says_how_it_was_made():
    results = book_root() / "book" / "results"
    tables = {path.stem for path in results.glob("*.csv")}
    assert tables
    assert tables == {path.stem for path in results.glob("*.json")}
