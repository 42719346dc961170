"""The shape of the package: which way imports point, what they need installed, and how full the folders are."""

import ast
import sys
import tomllib
from collections import Counter
from importlib.metadata import distributions, packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

import sercomp

ROOT = Path(__file__).parents[1]
ORDER = ["corpora", "audio", "features", "methods", "evaluation", "report", "tuning", "model", "studies", "book", "cli"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]


def imported(code, package, at_top=False):
    """The full name of all that some code in a package imports. The public names lead to their homes."""
    tree = ast.parse(code)
    for node in tree.body if at_top else ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            homes = sercomp._HOMES if module == "sercomp" else {}
            yield from (f"{module}.{homes.get(alias.name, alias.name)}" for alias in node.names)


def forward_imports(code, package):
    """What code in a package imports from later on. Bare `sercomp` reaches everything, and its own files come first."""
    part = package.partition(".")[2].partition(".")[0]
    later = ORDER[ORDER.index(part) + 1 :] if part else ORDER
    names = imported(code, package)
    return [name for name in names if name == "sercomp" or any(f"{name}.".startswith(f"sercomp.{p}.") for p in later)]


def modules(*folders):
    for path in (path for folder in folders for path in sorted((ROOT / folder).rglob("*.py"))):
        name = path.relative_to(ROOT)
        yield name.as_posix(), path.read_text(encoding="utf-8"), ".".join(name.parent.parts)


def undeclared(files, requirements, at_top=False):
    declared = {canonicalize_name(Requirement(line).name) for line in requirements}
    own, providers = {*sys.stdlib_module_names, "sercomp", "tests"}, packages_distributions()
    return {
        f"{path} imports {top}"
        for path, code, package in files
        for top in {name.partition(".")[0] for name in imported(code, package, at_top)} - own
        if not declared & {canonicalize_name(name) for name in providers.get(top, [top])}
    }


@pytest.mark.parametrize(
    "line",
    [
        "import sercomp",
        "import sercomp.cli",
        "import os, sercomp.model.model as model",
        "from sercomp import evaluate",
        "from sercomp import audio",
        "from sercomp.features.load import load_features",
        "from ... import methods",
        "from ...audio.speech import load_speech",
        "def late():\n    from sercomp import predict",
    ],
)
def test_every_way_to_import_forwards_is_seen(line):
    assert forward_imports(line, "sercomp.corpora.readers")


def test_imports_point_backwards():
    assert {path.parent.name for path in ROOT.glob("sercomp/*/__init__.py")} == set(ORDER)
    found = {path: forward_imports(code, package) for path, code, package in modules("sercomp")}
    del found["sercomp/__main__.py"]
    assert {path: names for path, names in found.items() if names} == {}


def test_every_library_that_is_imported_is_declared():
    assert undeclared([("a.py", "import yaml.parser, numpy, os", "")], ["numpy>=2"]) == {"a.py imports yaml"}
    assert undeclared(modules("sercomp", "notebooks", "tests", ".ci"), PROJECT["dependencies"] + EXTRAS) == set()


def test_only_the_book_needs_an_extra_to_be_imported():
    core = [module for module in modules("sercomp") if not module[0].startswith("sercomp/book/")]
    assert undeclared(core, PROJECT["dependencies"], at_top=True) == set()


def test_every_declared_library_has_a_lower_bound_and_a_pin_within_its_bounds():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = {canonicalize_name(name): pin for name, _, pin in (line.partition("==") for line in lines) if pin}
    # JupyterLab has no part in any result, and Binder brings its own.
    for needed in map(Requirement, PROJECT["dependencies"] + EXTRAS):
        if not needed.name.startswith(("sercomp", "jupyterlab")):
            assert ">=" in str(needed.specifier), needed
            assert pins[canonicalize_name(needed.name)] in needed.specifier, needed


def test_no_pinned_library_needs_a_later_python_than_we_declare():
    oldest = PROJECT["requires-python"].removeprefix(">=")
    pinned = set((ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines())
    found = [one for one in distributions() if f"{one.name}=={one.version}" in pinned]
    assert [one.name for one in found if oldest not in SpecifierSet(one.metadata.get("Requires-Python", ""))] == []


def test_no_folder_holds_over_15_modules():
    sizes = Counter(package for path, _, package in modules("sercomp") if not path.endswith("__init__.py"))
    assert {package: size for package, size in sizes.items() if size > 15} == {}


def test_every_public_name_is_in_the_manual():
    manual = (ROOT / "book" / "reference" / "api.md").read_text(encoding="utf-8")
    assert [name for name in sercomp.__all__ if f":: {name}\n" not in manual] == []
