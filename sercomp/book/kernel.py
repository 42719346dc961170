"""Execute a chapter in a kernel of its own, which other kernels and a busy machine cannot upset."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jupytext
import papermill
from filelock import FileLock
from traitlets.config import Config

from sercomp.errors import SercompError

_QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}
_ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1")
#: Papermill would wait 60 s for a kernel to start and 4 s for a cell's last output, which a busy machine exceeds.
_PATIENCE_SECONDS = 900
#: A socket's path may have 103 bytes on macOS, of which 30 go to the names inside the temporary folder.
_LONGEST_TEMPORARY_PATH = 70


@dataclass(frozen=True)
class Kernel:
    """How to start a kernel. ``folder`` holds the sockets and the lock of all the kernels of a build."""

    folder: Path
    transport: str
    cwd: Path
    environment: dict[str, str]

    def execute(self, source: Path, values: dict[str, Any]) -> Any:
        """Return the executed notebook of a chapter's script, with these values for its parameters."""
        os.environ.update(self.environment)
        own = self.folder / uuid.uuid4().hex[:8]
        address = str(own) if self.transport == "ipc" else "127.0.0.1"
        connection = Config(transport=self.transport, ip=address, connection_file=f"{own}.json")
        # Ports are chosen some time before the kernel binds them, so kernels that use ports start in turn.
        turn = FileLock(self.folder / "ports.lock" if self.transport == "tcp" else f"{own}.lock", thread_local=False)
        try:
            with turn:
                return papermill.execute_notebook(
                    jupytext.read(source),
                    None,
                    values,
                    cwd=self.cwd,
                    progress_bar=False,
                    config=Config(KernelManager=connection),
                    extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
                    on_notebook_start=lambda notebook: turn.release(),
                    start_timeout=_PATIENCE_SECONDS,
                    iopub_timeout=_PATIENCE_SECONDS,
                )
        except papermill.PapermillExecutionError as error:
            raise SercompError(
                f"The chapter {source.stem} failed in code cell {error.exec_count} with {error.ename}: "
                f"{error.evalue}\n\n{error.source}"
            ) from None
        except RuntimeError as error:
            raise SercompError(
                f"The kernel of the chapter {source.stem} stopped ({error}). If memory ran short, close other "
                f"programs and run the chapter alone: sercomp book {source.stem}"
            ) from None


@contextmanager
def kernels(one_core: bool = False) -> Iterator[Kernel]:
    """Kernels that work in the present folder, and talk through socket files or, on Windows, through ports."""
    has_sockets = os.name == "posix"
    too_deep = has_sockets and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_TEMPORARY_PATH
    with tempfile.TemporaryDirectory(dir="/tmp" if too_deep else None, ignore_cleanup_errors=True) as folder:
        yield Kernel(
            Path(folder), "ipc" if has_sockets else "tcp", Path.cwd(), _QUIET | (_ONE_CORE if one_core else {})
        )
