"""Errors that are the user's to fix. The command line prints them as one line, with no traceback."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any


class SercompError(ValueError):
    """A request that cannot be met. The message names the cause and, where there is one, the remedy."""


class AudioError(SercompError):
    """One recording is unusable. It is skipped and reported, and the rest of the run goes on."""


class LeakError(SercompError):
    """The experiment would let test data into training."""


def or_error(work: Callable[..., Any], *arguments: Any) -> Any:
    """What ``work`` returns, or else its `AudioError`, without the traceback that would keep a waveform in memory."""
    try:
        return work(*arguments)
    except AudioError as error:
        return AudioError(*error.args)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> SercompError:
    """Return the error for a name that is not in a registry, with the nearest spelling."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return SercompError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")
