import json
import os
import re
import tempfile
from dataclasses import replace

import jupytext
import nbformat
import pytest
from filelock import FileLock, Timeout
from jupyter_client import AsyncKernelManager

from sercomp.book.build import build_book
from sercomp.book.handout import write_handouts
from sercomp.book.kernel import kernels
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


def test_one_chapter_runs_alone_with_its_profile_and_keeps_what_was_added_to_an_earlier_build(small_book, tmp_path):
    added = [tmp_path / "_build" / name for name in ("source/book/results/mine.txt", "html/CNAME")]
    for path in added:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    assert build_book(["good"], "full", strict=True).exists()
    assert [path.read_text() for path in added] == ["mine", "mine"]
    assert "FULLFULL" in (small_book / "good.html").read_text()
    assert "has not been executed" in (small_book / "bad.html").read_text()
    assert "colab.research" not in (small_book / "good.html").read_text()


def test_parameters_a_folder_and_a_repository_reach_the_page(small_book, tmp_path):
    published = {"repository": "https://github.com/a/b.git", "branch": "live"}
    first = build_book(["good"], strict=True, out=tmp_path / "mine", parameters={"repeats": 3}, **published)
    page = (first.parent / "notebooks" / "good.html").read_text()
    assert first.is_relative_to(tmp_path / "mine")
    assert "QUICK" * 3 in page
    assert "colab.research.google.com/github/a/b/blob/live/notebooks/good.ipynb" in page
    assert "mybinder.org/v2/gh/a/b/live" in page
    assert "find_spec" not in page
    for name in ("good", "bad"):
        cells = nbformat.read(first.parent / "_sources" / "notebooks" / f"{name}.ipynb", 4).cells
        first_code = next(cell.source for cell in cells if cell.cell_type == "code")
        assert '%pip install --quiet "sercomp[chapters] @ git+https://github.com/a/b"' in first_code
    with pytest.raises(SercompError, match="Give the repository as"):
        build_book(["good"], repository='https://github.com/a/b" c')
    with pytest.raises(SercompError, match="Unknown parameter 'repeat'"):
        build_book(["good"], parameters={"repeat": 3})


def test_a_failing_cell_fails_the_build_by_name(small_book):
    with pytest.raises(SercompError, match=r"(?s)chapter bad failed in code cell 3 with ZeroDivisionError.*1 / 0"):
        build_book(["bad"])
    with pytest.raises(SercompError, match="Unknown chapter 'god'"):
        build_book(["god"])


@pytest.mark.parametrize("name", ["mine", "mine/_build", "mine/_build/html/index.html", "mine/_build/source/book/a.md"])
def test_a_place_that_holds_anothers_files_is_refused(name, small_book, tmp_path):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(SercompError, match=r"is a file|files that sercomp did not write"):
        build_book(["good"], out=tmp_path / "mine")
    assert set(tmp_path.rglob("*")) == before
    assert (tmp_path / name).read_text() == "mine"


def chapter(folder, name, code):
    (folder / f"{name}.py").write_text(CHAPTER.format(code))
    return folder / f"{name}.py"


@pytest.mark.skipif(os.name != "posix", reason="Windows has only ports")
def test_a_kernel_needs_no_port_however_long_the_temporary_folders_name(tmp_path, monkeypatch):
    (deep := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    source = chapter(tmp_path, "a", "import ipykernel; print(ipykernel.get_connection_info(unpack=True)['transport'])")
    with kernels() as kernel:
        assert kernel.execute(source, {}).cells[-1].outputs[0].text == "ipc\n"
    assert not kernel.folder.exists()


def test_with_ports_a_kernel_holds_the_lock_while_it_starts_and_no_longer(tmp_path, monkeypatch):
    held, start = [], AsyncKernelManager.start_kernel
    with kernels() as kernel:
        lock = FileLock(kernel.folder / "ports.lock")

        def start_kernel(manager, **options):
            with pytest.raises(Timeout):
                lock.acquire(timeout=0)
            held.append(manager.transport)
            return start(manager, **options)

        monkeypatch.setattr(AsyncKernelManager, "start_kernel", start_kernel)
        source = chapter(tmp_path, "a", f"import filelock; filelock.FileLock({lock.lock_file!r}).acquire(timeout=0)")
        replace(kernel, transport="tcp").execute(source, {})
    assert held == ["tcp"]


@pytest.mark.parametrize("when", ["starting", "running"])
def test_a_dead_kernel_gives_a_plain_message(when, tmp_path, monkeypatch):
    if when == "starting":
        (tmp_path / "ipykernel_launcher.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    with kernels() as kernel, pytest.raises(SercompError, match="kernel of the chapter dying stopped"):
        kernel.execute(chapter(tmp_path, "dying", "import os; os._exit(1)"), {})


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
