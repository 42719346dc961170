"""Execute chapters into a staging tree, then have Jupyter Book render that tree."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import joblib

from sercomp.book.records import book_root
from sercomp.errors import SercompError, unknown_name

try:
    import jupytext
    import nbformat
    import papermill
except ImportError as error:
    raise SercompError('Building the book needs its extra: run pip install ".[book]" in the clone.') from error

_QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}
_ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1")
_NOT_RUN = "**This chapter has not been executed.** Run `sercomp book {}` to see its results."


def build_book(chapters: Sequence[str] = (), profile: str = "quick", strict: bool = False) -> Path:
    """Execute the named chapters, or all of them, and return the path of the book's first page."""
    root = book_root()
    sources = {path.stem: path for path in sorted((root / "notebooks").glob("*.py"))}
    chosen = list(dict.fromkeys(Path(chapter).stem for chapter in chapters)) or list(sources)
    if unknown := [name for name in chosen if name not in sources]:
        raise unknown_name("chapter", unknown[0], sources)
    staging = root / "_build" / "source"
    _stage(root, staging, sources)

    workers = min(joblib.cpu_count(), len(chosen))
    settings = _QUIET | (_ONE_CORE if workers > 1 else {})
    joblib.Parallel(workers, batch_size=1)(
        joblib.delayed(_execute)(sources[name], staging / "notebooks" / f"{name}.ipynb", profile, settings)
        for name in chosen
    )
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(staging)]
    options = ["--path-output", str(root), "--all", "--quiet", *(["-W", "--keep-going"] if strict else [])]
    rendering = subprocess.run([*command, *options], stdout=subprocess.DEVNULL, check=False)
    if rendering.returncode:
        raise SercompError("Jupyter Book could not render the book; its messages are above.")
    return root / "_build" / "html" / "index.html"


def _stage(root: Path, staging: Path, sources: dict[str, Path]) -> None:
    """Copy the pages. A chapter keeps its earlier results as long as its source has not changed since."""
    shutil.rmtree(staging / "book", ignore_errors=True)
    shutil.copytree(root / "book", staging / "book")
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(root / name, staging)
    (staging / "notebooks").mkdir(exist_ok=True)
    for name, source in sources.items():
        staged = staging / "notebooks" / f"{name}.ipynb"
        if not staged.exists() or staged.stat().st_mtime < source.stat().st_mtime:
            notebook = jupytext.read(source)
            notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_NOT_RUN.format(name)))
            nbformat.write(notebook, staged)


def _execute(source: Path, staged: Path, profile: str, settings: dict[str, str]) -> None:
    os.environ.update(settings)
    started = time.monotonic()
    try:
        executed = papermill.execute_notebook(
            jupytext.read(source), None, {"profile": profile}, cwd=source.parent, progress_bar=False
        )
    except papermill.PapermillExecutionError as error:
        raise SercompError(
            f"The chapter {source.stem} failed in code cell {error.exec_count} with {error.ename}: "
            f"{error.evalue}\n\n{error.source}"
        ) from None
    for cell in executed.cells:
        if "injected-parameters" in cell.metadata.tags:
            cell.metadata.tags.append("remove-cell")
    nbformat.write(executed, staged)
    print(f"Executed {source.stem} in {time.monotonic() - started:.0f} s", flush=True)
