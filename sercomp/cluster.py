"""Send work to a Dask cluster. Nothing here loads Dask until a scheduler is named."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from sercomp.errors import SercompError

log = logging.getLogger(__name__)
CONNECT_SECONDS = 10
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def on_cluster(scheduler: Any) -> Iterator[None]:
    """Within this block, extraction and `evaluate` run on a Dask cluster.

    Args:
        scheduler: A scheduler's address, a Dask cluster or a Dask client. None changes nothing.
    """
    if scheduler is None:
        yield
        return
    try:
        import dask
        import distributed
    except ImportError as error:
        raise SercompError("A scheduler needs Dask. Install it with: pip install 'sercomp[cluster]'") from error
    with ExitStack() as cleanup:
        client = scheduler
        if not isinstance(client, distributed.Client):
            try:
                client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise SercompError(
                    f"No Dask scheduler answers at {scheduler}. Start one, and give its address as tcp://HOST:PORT."
                ) from error
            # Dask logs a traceback when it closes a client whose scheduler is gone. These run in reverse order.
            its_log = logging.getLogger("distributed.client")
            cleanup.callback(its_log.setLevel, its_log.level)
            cleanup.callback(client.close)
            cleanup.callback(its_log.setLevel, logging.CRITICAL)
        if not client.nthreads():
            log.warning("The scheduler has no workers yet. Waiting for them.")
        # Data travels inside tasks on purpose: the scheduler can then send it again when a worker dies.
        cleanup.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        cleanup.callback(_client.reset, _client.set(client))
        try:
            yield
        except distributed.KilledWorker as error:
            raise SercompError(
                "One task killed every Dask worker that tried it. Give the workers more memory and run again; "
                "finished work is kept."
            ) from error
        except (distributed.CancelledError, distributed.client.ClosedClientError) as error:
            raise SercompError("The Dask scheduler was lost. Start it and run again; finished work is kept.") from error


def active_client() -> Any:
    """The Dask client of the enclosing `on_cluster` block, or None."""
    return _client.get()
