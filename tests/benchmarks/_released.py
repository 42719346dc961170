"""Run a benchmark's side in a new process, with today's code or with version 0.1.0 from the repository's history."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASED = "e76502b"


@cache
def _released():
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.run(["git", "archive", RELEASED, "sercomp"], cwd=ROOT, capture_output=True, check=True).stdout
    tarfile.open(fileobj=io.BytesIO(archive)).extractall(folder.name, filter="data")  # noqa: SIM115
    return folder


def measure(*arguments, cache, released=False, **variables):
    """Wall seconds, peak gigabytes and output of a Python process. The cache keeps its encoders but no features."""
    for features in Path(cache).glob("features/*"):
        features.unlink()
    home = _released().name if released else str(ROOT)
    settings = os.environ | {"SERCOMP_CACHE": str(cache), "PYTHONPATH": home} | variables
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, env=settings, cwd=home, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        printed = output.read()
    assert status == 0, printed
    return seconds, usage.ru_maxrss * 1024 / 1e9, printed
