import json
import re

import jupytext
import pytest

from sercomp.book.build import build_book
from sercomp.book.handout import write_handouts
from sercomp.book.sources import book_root, chapter_sources
from sercomp.errors import SercompError
from sercomp.studies import STUDIES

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
repeats = 2

# %%
{}
"""


@pytest.fixture
def small_book(tmp_path, monkeypatch):
    for folder in ("book", "book/results", "notebooks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "book" / "index.md").write_text("# Start\n")
    (tmp_path / "_config.yml").write_text("execute:\n  execute_notebooks: 'off'\n")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/index\nchapters:\n- glob: notebooks/*\n")
    (tmp_path / "notebooks" / "good.py").write_text(CHAPTER.format("print(profile.upper() * repeats)"))
    (tmp_path / "notebooks" / "bad.py").write_text(CHAPTER.format("1 / 0"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "_build" / "html" / "notebooks"


def test_one_chapter_runs_alone_with_its_profile(small_book):
    assert build_book(["good"], "full", strict=True).exists()
    assert "FULLFULL" in (small_book / "good.html").read_text()
    assert "has not been executed" in (small_book / "bad.html").read_text()
    assert "colab.research" not in (small_book / "good.html").read_text()


def test_parameters_a_folder_and_a_repository_reach_the_page(small_book, tmp_path):
    first = build_book(["good"], out=tmp_path / "mine", parameters={"repeats": 3}, repository="https://github.com/a/b")
    page = (first.parent / "notebooks" / "good.html").read_text()
    assert first.is_relative_to(tmp_path / "mine")
    assert "QUICK" * 3 in page
    assert "colab.research.google.com/github/a/b/blob/main/notebooks/good.ipynb" in page
    assert "mybinder.org/v2/gh/a/b/main" in page
    with pytest.raises(SercompError, match="Unknown parameter 'repeat'"):
        build_book(["good"], parameters={"repeat": 3})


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
    for name in tables:
        made = json.loads((results / f"{name}.json").read_text())
        assert made["command"].removeprefix("sercomp study ") in STUDIES
        assert all(made[part] for part in ("method", "seeds", "data", "versions")), name


@pytest.mark.parametrize("name", sorted(set(chapter_sources()) - {"index"}))
def test_a_chapter_has_objectives_and_solved_exercises(name):
    cells = jupytext.read(chapter_sources()[name]).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    n_exercises = len(re.findall(r"^\*\*\d\.\*\*", prose, re.MULTILINE))
    assert "{admonition} You will learn" in cells[0].source
    assert n_exercises in (2, 3)
    assert prose.count("{admonition} Solution") == n_exercises
    assert any("solution" in cell.metadata.get("tags", ()) for cell in cells)


def test_handouts_keep_the_exercises_and_lose_the_solutions(tmp_path):
    for path in write_handouts(tmp_path):
        text = "\n".join(cell.source for cell in jupytext.read(path).cells)
        cells = jupytext.read(chapter_sources()[path.stem]).cells
        assert all(kept in text for kept in ("**1.**", "**2.**", "## The answer", "You will learn"))
        assert "Solution" not in text
        assert not any(cell.source in text for cell in cells if "solution" in cell.metadata.get("tags", ()))
    path.write_text("a student's work")
    with pytest.raises(SercompError, match="may hold someone's work"):
        write_handouts(tmp_path)
    assert path.read_text() == "a student's work"
