import pytest

from sercomp.corpora.locate import read_corpus


@pytest.fixture
def tree(tmp_path):
    """Make a folder of empty files, given by name, and of text files, given as a mapping."""

    def make(*entries):
        for entry in entries:
            for name, text in (entry if isinstance(entry, dict) else {entry: ""}).items():
                path = tmp_path / "own" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode("latin-1"))
        return tmp_path / "own"

    return make


@pytest.fixture
def read_tree(tree):
    return lambda name, *entries: read_corpus(f"{name}={tree(*entries)}")
