import errno

import pytest

from sercomp.folders import replacing


def test_a_failed_write_names_the_file_and_leaves_the_old_one_alone(tmp_path):
    (path := tmp_path / "results.csv").write_text("old")
    with pytest.raises(OSError, match=r"results\.csv"), replacing(path) as scratch:
        scratch.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_link_is_written_through_and_not_replaced(tmp_path):
    (link := tmp_path / "link.csv").symlink_to(tmp_path / "real.csv")
    with replacing(link) as scratch:
        scratch.write_text("new")
    assert link.is_symlink()
    assert (tmp_path / "real.csv").read_text() == "new"
