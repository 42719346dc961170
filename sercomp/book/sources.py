"""Where the book's sources are: in a clone, or beside the installed package."""

from collections.abc import Sequence
from pathlib import Path

from sercomp.errors import SercompError, unknown_name

_BESIDE_PACKAGE = Path(__file__).parents[2]
#: The copy that the wheel carries.
SHIPPED = _BESIDE_PACKAGE / "sercomp_book"
#: The first page is executed as a chapter is, so that its numbers come from the tables.
LANDING = "index"


def book_root() -> Path:
    """The clone that holds the working directory or this package or, failing both, the shipped copy."""
    for folder in (Path.cwd(), *Path.cwd().parents, _BESIDE_PACKAGE, SHIPPED):
        if all((folder / part).exists() for part in ("_toc.yml", "notebooks", "book/results")):
            return folder
    raise SercompError("The book's sources are missing. Install sercomp again.")


def chapter_sources(names: Sequence[str] = ()) -> dict[str, Path]:
    """The script of each named chapter, or of all."""
    sources = {path.stem: path for path in sorted((book_root() / "notebooks").glob("*.py"))}
    chosen = [Path(name).stem for name in names] or list(sources)
    if unknown := [name for name in chosen if name not in sources]:
        raise unknown_name("chapter", unknown[0], sources)
    return {name: sources[name] for name in chosen}
