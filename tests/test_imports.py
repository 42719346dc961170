import ast
from pathlib import Path

import sercomp

PACKAGE = Path(sercomp.__file__).parent
ORDER = ["corpora", "audio", "features", "methods", "evaluation", "report", "tuning", "model", "studies", "book", "cli"]


def test_imports_point_backwards():
    forwards = [
        f"{path.relative_to(PACKAGE)} imports {node.module}"
        for place, part in enumerate(ORDER)
        for path in (PACKAGE / part).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.removeprefix("sercomp.").split(".")[0] in ORDER[place + 1 :]
    ]
    assert forwards == []


def test_every_public_name_is_in_the_manual():
    manual = (PACKAGE.parent / "book" / "reference" / "api.md").read_text()
    assert [name for name in sercomp.__all__ if f":: {name}\n" not in manual] == []
