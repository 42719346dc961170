"""Execute chapters into a staging tree, then have Jupyter Book render that tree."""

import ast
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
import jupytext
import nbformat
import papermill
import yaml

from sercomp.book.sources import LANDING, SHIPPED, book_root, chapter_sources
from sercomp.errors import SercompError, unknown_name

_QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}
_ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1")
_NOT_RUN = "**This chapter has not been executed.** Run `sercomp book {}` to see its results."
#: Counted on the fixed prose alone, so it allows for the figures and the computed text.
_WORDS_A_MINUTE = 90


def build_book(
    chapters: Sequence[str] = (),
    profile: str = "quick",
    strict: bool = False,
    out: Path | None = None,
    parameters: Mapping[str, Any] | None = None,
    repository: str | None = None,
) -> Path:
    """Execute the named chapters, or all of them, and return the path of the book's first page.

    Args:
        chapters: Names of scripts in ``notebooks``.
        profile: ``quick`` or ``full``.
        strict: Fail on any warning.
        out: The folder that gets ``_build``. None is the clone or, without one, ``sercomp-book``.
        parameters: Values for the chapters' parameter cells. Each goes to the chapters that have it.
        repository: The book's address on GitHub, which turns on the Colab and Binder buttons.
    """
    root, chosen = book_root(), chapter_sources(chapters)
    values = _values_by_chapter(chosen, {"profile": profile, **(parameters or {})})
    out = (out or (Path("sercomp-book") if root == SHIPPED else root)).expanduser().absolute()
    staging = out / "_build" / "source"
    repository = _stage(root, staging, repository)

    workers = min(joblib.cpu_count(), len(chosen))
    settings = _QUIET | (_ONE_CORE if workers > 1 else {})
    joblib.Parallel(workers, batch_size=1)(
        joblib.delayed(_execute)(source, staging, Path.cwd(), values[name], settings, repository)
        for name, source in chosen.items()
    )
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(staging)]
    options = ["--path-output", str(out), "--all", "--quiet", *(["-W", "--keep-going"] if strict else [])]
    rendering = subprocess.run([*command, *options], stdout=subprocess.DEVNULL, check=False)
    if rendering.returncode:
        raise SercompError("Jupyter Book could not render the book; its messages are above.")
    return out / "_build" / "html" / "index.html"


def _values_by_chapter(sources: Mapping[str, Path], given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Papermill would accept a mistyped name and change nothing, so each must belong to some chapter."""
    known = {name: _parameter_names(source) for name, source in sources.items()}
    names = set().union(*known.values())
    if unknown := [key for key in given if key not in names]:
        raise unknown_name("parameter", unknown[0], sorted(names))
    return {name: {key: value for key, value in given.items() if key in own} for name, own in known.items()}


def _parameter_names(source: Path) -> set[str]:
    cells = [cell.source for cell in jupytext.read(source).cells if "parameters" in cell.metadata.get("tags", ())]
    return {node.id for node in ast.walk(ast.parse("\n".join(cells))) if isinstance(node, ast.Name)}


def _stage(root: Path, staging: Path, repository: str | None) -> str | None:
    """Copy the pages, and return the repository's address if the caller or ``_config.yml`` gives one.

    A chapter keeps its earlier results as long as its source has not changed since.
    """
    shutil.rmtree(staging / "book", ignore_errors=True)
    shutil.copytree(root / "book", staging / "book")
    shutil.copy(root / "_toc.yml", staging)
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    if repository := repository or config.get("repository", {}).get("url"):
        repository = repository.removesuffix("/").removesuffix(".git")
        config["repository"] = {"branch": "main"} | config.get("repository", {}) | {"url": repository}
        config["launch_buttons"] = {
            "binderhub_url": "https://mybinder.org",
            "colab_url": "https://colab.research.google.com",
            "notebook_interface": "jupyterlab",
        }
    (staging / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (staging / "notebooks").mkdir(exist_ok=True)
    for name, source in chapter_sources().items():
        staged = staging / "notebooks" / f"{name}.ipynb"
        if not staged.exists() or staged.stat().st_mtime < source.stat().st_mtime:
            notebook = jupytext.read(source)
            notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_NOT_RUN.format(name)))
            nbformat.write(notebook, staged)
    return repository


def _execute(
    source: Path, staging: Path, cwd: Path, values: dict[str, Any], settings: dict[str, str], repository: str | None
) -> None:
    os.environ.update(settings)
    started = time.monotonic()
    try:
        options = {"cwd": cwd, "progress_bar": False, "extra_arguments": ["--IPKernelApp.log_level=CRITICAL"]}
        executed = papermill.execute_notebook(jupytext.read(source), None, values, **options)
    except papermill.PapermillExecutionError as error:
        raise SercompError(
            f"The chapter {source.stem} failed in code cell {error.exec_count} with {error.ename}: "
            f"{error.evalue}\n\n{error.source}"
        ) from None
    seconds = time.monotonic() - started
    for cell in executed.cells:
        if "injected-parameters" in cell.metadata.tags and values == {"profile": "quick"}:
            cell.metadata.tags.append("remove-cell")
    if source.stem != LANDING:
        executed.cells.insert(1, _running_time(executed, seconds, repository))
    # It holds paths of the machine, and the page offers this notebook for download.
    executed.metadata.pop("papermill")
    nbformat.write(executed, staging / "notebooks" / f"{source.stem}.ipynb")
    print(f"Executed {source.stem} in {seconds:.0f} s", flush=True)


def _running_time(chapter: Any, seconds: float, repository: str | None) -> Any:
    words = sum(len(cell.source.split()) for cell in chapter.cells if cell.cell_type == "markdown")
    line = f"About {-(-words // _WORDS_A_MINUTE)} minutes to read. Its code ran in {seconds:.0f} s."
    if repository:
        line += f' In Colab, first run `%pip install "sercomp[book] @ git+{repository}"`.'
    return nbformat.v4.new_markdown_cell(f"{{.running-time}}\n{line}")
