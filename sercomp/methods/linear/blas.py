"""Keep linear algebra on one thread.

NumPy and SciPy each bring a pool of threads. When small products and solves alternate, the two pools spin against each
other, and one thread is faster than both. It also keeps the last bits of a result the same on any number of cores.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  (the controller finds only the libraries that are loaded)
from threadpoolctl import ThreadpoolController

_CONTROLLER = ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    with _CONTROLLER.limit(limits=1, user_api="blas"):
        yield
