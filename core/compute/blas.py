"""Keeps numpy's own threads asleep.

After one large product OpenBLAS's workers spin for a tenth of a second, on the cores that the solvers are about to use.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  # its BLAS and numpy's must be loaded before they are looked for
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # looking for the libraries takes milliseconds


@contextmanager
def blas_on_one_thread() -> Iterator[None]:
    with _controller().limit(limits=1, user_api="blas"):
        yield
