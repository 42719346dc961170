"""The chapters as notebooks for students: the exercises stay, and their solutions go."""

import re
from collections.abc import Sequence
from pathlib import Path

import jupytext
import nbformat

from sercomp.book.sources import LANDING, chapter_sources
from sercomp.outputs import require_replaceable, write_outputs

_SOLUTION = re.compile(r"^```\{admonition\} Solution\n.*?^```$\n?", re.DOTALL | re.MULTILINE)


def write_handouts(out: Path, chapters: Sequence[str] = ()) -> list[Path]:
    """Write a notebook for each named chapter, or for all. None is written if one would replace someone's work."""
    sources = {out / f"{name}.ipynb": source for name, source in chapter_sources(chapters).items() if name != LANDING}
    require_replaceable(*sources)
    for path, source in sources.items():
        notebook = jupytext.read(source)
        notebook.metadata.pop("jupytext", None)
        for place, cell in enumerate(notebook.cells):
            if "solution" in cell.metadata.get("tags", ()):
                notebook.cells[place] = nbformat.v4.new_code_cell("# Your answer")
            else:
                cell.source = _SOLUTION.sub("", cell.source).strip()
        write_outputs({path: f"{nbformat.writes(notebook)}\n".encode()})
    return list(sources)
