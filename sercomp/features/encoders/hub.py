"""Load from the model hub without asking it again for what is already on disk."""

from collections.abc import Callable
from typing import Any


def from_disk_first(load: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a transformers loader, and let it go online only when the files are not here yet."""
    try:
        return load(*arguments, local_files_only=True, **options)
    except OSError:
        return load(*arguments, **options)
