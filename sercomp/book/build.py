"""Execute chapters into a staging tree, then have Jupyter Book render that tree."""

import ast
import re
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
import yaml

from sercomp.book.kernel import Kernel, kernels
from sercomp.book.sources import LANDING, SHIPPED, book_root, chapter_sources
from sercomp.errors import SercompError, unknown_name
from sercomp.folders import replacing
from sercomp.outputs import require_writable

#: The extra ``book`` would upgrade ipykernel, which breaks Colab.
_INSTALL = '%pip install --quiet "sercomp[chapters] @ git+{}"'
_INSTALL_CELL = """\
# Installs sercomp where it is missing, as in Colab. If you are asked to restart, do so and run all cells again.
import importlib.util

if not importlib.util.find_spec("sercomp"):
    {}"""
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
    branch: str | None = None,
) -> Path:
    """Execute the named chapters, or all of them, and return the path of the book's first page.

    Args:
        chapters: Names of scripts in ``notebooks``.
        profile: ``quick`` or ``full``.
        strict: Fail on any warning.
        out: The folder that gets ``_build``. None is the clone or, without one, ``sercomp-book``.
        parameters: Values for the chapters' parameter cells. Each goes to the chapters that have it.
        repository: The book's address on GitHub, which turns on the Colab and Binder buttons.
        branch: The branch whose notebooks those buttons open. None is that of ``_config.yml``, or ``main``.
    """
    root, chosen = book_root(), chapter_sources(chapters)
    values = _values_by_chapter(chosen, {"profile": profile, **(parameters or {})})
    out = (out or (Path("sercomp-book") if root == SHIPPED else root)).expanduser().absolute()
    config = _configuration(root, repository, branch)
    repository = config.get("repository", {}).get("url")
    staging = _claim(out / "_build")
    _stage(root, staging, repository)
    (staging / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")

    workers = min(joblib.cpu_count(), len(chosen))
    with kernels(one_core=workers > 1) as kernel:
        joblib.Parallel(workers, batch_size=1)(
            joblib.delayed(_build_chapter)(source, values[name], kernel, staging, repository)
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


def _claim(build: Path) -> Path:
    """Return the staging tree. An earlier build is known by its ``source/book/results``, and any other is refused."""
    mark = build / "source" / "book" / "results"
    require_writable(build)
    if not mark.is_dir() and any(not path.is_dir() for path in build.rglob("*")):
        raise SercompError(f"{build} holds files that sercomp did not write. Give --out another place.")
    mark.mkdir(parents=True, exist_ok=True)
    return build / "source"


def _configuration(root: Path, repository: str | None, branch: str | None) -> dict[str, Any]:
    """``_config.yml``, with the Colab and Binder buttons if it or the caller gives the repository's address."""
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    stated = config.get("repository", {})
    if repository := repository or stated.get("url"):
        url = repository.removesuffix("/").removesuffix(".git")
        # The address goes into a command that readers run.
        if not re.fullmatch(r"https://[\w.-]+(/[\w.-]+){2,}", url):
            raise SercompError(f"Give the repository as https://github.com/OWNER/NAME, not {repository}.")
        config["repository"] = stated | {"url": url, "branch": branch or stated.get("branch", "main")}
        config["launch_buttons"] = {
            "binderhub_url": "https://mybinder.org",
            "colab_url": "https://colab.research.google.com",
            "notebook_interface": "jupyterlab",
        }
    return config


def _stage(root: Path, staging: Path, repository: str | None) -> None:
    """Copy the pages. A chapter keeps its earlier results as long as its source has not changed since."""
    shutil.copytree(root / "book", staging / "book", copy_function=shutil.copyfile, dirs_exist_ok=True)
    shutil.copyfile(root / "_toc.yml", staging / "_toc.yml")
    for name, source in chapter_sources().items():
        staged = staging / "notebooks" / f"{name}.ipynb"
        if not staged.exists() or staged.stat().st_mtime < source.stat().st_mtime:
            notebook = jupytext.read(source)
            notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_NOT_RUN.format(name)))
            _publish(notebook, staged, repository)


def _build_chapter(source: Path, values: dict[str, Any], kernel: Kernel, staging: Path, repository: str | None) -> None:
    started = time.monotonic()
    executed = kernel.execute(source, values)
    seconds = time.monotonic() - started
    for cell in executed.cells:
        if "injected-parameters" in cell.metadata.tags and values == {"profile": "quick"}:
            cell.metadata.tags.append("remove-cell")
    if source.stem != LANDING:
        executed.cells.insert(1, _running_time(executed, seconds, repository))
    # It holds paths of the machine, and the page offers this notebook for download.
    executed.metadata.pop("papermill")
    _publish(executed, staging / "notebooks" / f"{source.stem}.ipynb", repository)
    print(f"Executed {source.stem} in {seconds:.0f} s", flush=True)


def _publish(notebook: Any, path: Path, repository: str | None) -> None:
    """Write a chapter whole, with a cell that installs sercomp and that the page does not show."""
    if repository:
        source = _INSTALL_CELL.format(_INSTALL.format(repository))
        notebook.cells.insert(1, nbformat.v4.new_code_cell(source, metadata={"tags": ["remove-cell"]}))
    with replacing(path) as scratch:
        nbformat.write(notebook, scratch)


def _running_time(chapter: Any, seconds: float, repository: str | None) -> Any:
    words = sum(len(cell.source.split()) for cell in chapter.cells if cell.cell_type == "markdown")
    line = f"About {-(-words // _WORDS_A_MINUTE)} minutes to read. Its code ran in {seconds:.0f} s."
    if repository:
        line += f" In Colab it needs `{_INSTALL.format(repository)}`."
    return nbformat.v4.new_markdown_cell(f"{{.running-time}}\n{line}")
