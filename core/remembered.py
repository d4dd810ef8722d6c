"""Keeps the results of slow measurements, since every edit has the whole scene read again."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from .fingerprint import fingerprint

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def remembered(function: Callable[Arguments, Result], most: int = 256) -> Callable[Arguments, Result]:
    """Like `lru_cache`, for arguments that hold arrays. Callers must not change the result."""
    results: dict[bytes, Result] = {}
    lock = threading.RLock()  # groups step side by side

    @wraps(function)
    def recall(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = fingerprint((args, kwargs))
        with lock:
            results[key] = results.pop(key) if key in results else function(*args, **kwargs)
            if len(results) > most:
                del results[next(iter(results))]
            return results[key]

    return recall
