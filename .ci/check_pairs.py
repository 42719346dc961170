"""Fail unless every chapter's notebook says what its script says and holds no output."""

import sys
from pathlib import Path

import jupytext


def content(path: Path) -> list[tuple[object, ...]] | None:
    if not path.exists():
        return None
    cells = jupytext.read(path).cells
    return [(cell.cell_type, cell.source, cell.metadata.get("tags"), cell.get("outputs")) for cell in cells]


stems = {path.with_suffix("") for pattern in ("*.py", "*.ipynb") for path in Path("notebooks").glob(pattern)}
apart = [stem.name for stem in sorted(stems) if content(stem.with_suffix(".py")) != content(stem.with_suffix(".ipynb"))]
if apart:
    sys.exit(f"These notebooks differ from their scripts or hold output: {', '.join(apart)}. Run 'make pair'.")
print(f"{len(stems)} notebook pairs agree")
