import errno
import multiprocessing
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from sercomp.errors import SercompError
from sercomp.folders import replacing
from sercomp.outputs import RECEIPT, require_replaceable, require_writable, write_outputs


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != RECEIPT}


def killed_at_step(step, work):
    """Do the work in a process that dies, with no clean-up, at that rename or removal. Say whether it came to it."""

    def dying():
        steps = iter(range(100))
        for name in ("replace", "rename", "unlink"):
            real = getattr(Path, name)
            setattr(Path, name, lambda *a, real=real, **k: os._exit(9) if next(steps) == step else real(*a, **k))
        work()

    (process := multiprocessing.get_context("fork").Process(target=dying)).start()
    process.join()
    assert process.exitcode in (0, 9)
    return process.exitcode == 9


def test_own_untouched_output_is_replaced_even_in_a_copy_of_its_folder(tmp_path):
    write_outputs({tmp_path / "run" / "a.csv": b"first"})
    path = shutil.copytree(tmp_path / "run", tmp_path / "copy") / "a.csv"
    path.chmod(0o600)
    write_outputs({path: b"second"})
    assert contents(path.parent) == {"a.csv": b"second"}
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["own.csv", "foreign.csv"])
def test_an_edited_or_foreign_file_stops_the_whole_output(tmp_path, name):
    write_outputs({tmp_path / "own.csv": b"sad", tmp_path / "other.csv": b"mad"})
    (tmp_path / name).write_bytes(b"mad")
    before = contents(tmp_path)
    with pytest.raises(SercompError, match=f"overwrite .*{name}"):
        write_outputs({tmp_path / "other.csv": b"new", tmp_path / name: b"new"})
    assert contents(tmp_path) == before


def test_impossible_places_are_named_and_a_check_makes_nothing(tmp_path, monkeypatch):
    def read_only(dir):
        raise OSError(errno.EROFS, "Read-only file system")

    (tmp_path / "file").write_text("mine")
    require_replaceable(tmp_path / "new" / "a.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
    with pytest.raises(SercompError, match="file is a file, where the output needs a folder"):
        require_replaceable(tmp_path / "file" / "deeper" / "a.csv")
    with pytest.raises(SercompError, match="is not a file"):
        require_replaceable(tmp_path)
    monkeypatch.setattr(tempfile, "TemporaryFile", read_only)
    with pytest.raises(SercompError, match=r"Cannot write in .*: Read-only file system"):
        require_replaceable(tmp_path / "new" / "a.csv")


@pytest.mark.parametrize("step", range(5))
def test_a_kill_leaves_no_file_without_those_before_it_and_the_next_run_tidies_up(tmp_path, step):
    def write(content):
        write_outputs({tmp_path / name: content for name in "abc"})

    write(b"old")
    assert killed_at_step(step, lambda: write(b"new"))
    left = contents(tmp_path)
    assert "".join(sorted(left)) in ("a", "ab", "abc")
    assert len(set(left.values())) == 1
    write(b"again")
    assert sorted(path.name for path in tmp_path.iterdir()) == [RECEIPT, "a", "b", "c"]


@pytest.mark.parametrize(("step", "kept"), [(0, b"old"), (1, b"old"), (2, b"new")])
def test_a_folder_is_swapped_whole_wherever_the_kill_falls(tmp_path, step, kept):
    def save(content):
        with replacing(tmp_path / "model") as new:
            new.mkdir()
            (new / "weights").write_bytes(content)

    save(b"old")
    killed_at_step(step, lambda: save(b"new"))
    require_writable(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert contents(tmp_path / "model") == {"weights": kept}


def test_the_scratch_of_a_living_process_is_left_alone(tmp_path):
    with replacing(tmp_path / "a") as scratch:
        scratch.write_bytes(b"slow")
        write_outputs({tmp_path / "b": b"quick"})
    assert contents(tmp_path) == {"a": b"slow", "b": b"quick"}
