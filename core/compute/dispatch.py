"""Calls a kernel from Python without working out again the types of the named tuples that it was given before.

numba looks at each array in each tuple in each call, which takes twenty times as long as the call itself.
"""

import sys
import threading
from collections.abc import Callable
from typing import Any

from .internals import Compiled, compute_fingerprint

_MOST_REMEMBERED = 256  # tuples, which are kept alive so that no other takes their id


class _Thread(threading.local):
    known: dict[int, tuple[bytes, object]] | None = None


_thread = _Thread()


class TypeMemory:
    """While it is entered, this thread's calls use it. In between it keeps alive nothing that had no other owner."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[bytes, object]] = {}  # by the id of a tuple

    def __enter__(self) -> None:
        self._outer, _thread.known = _thread.known, self._known

    def __exit__(self, *_: object) -> None:
        _thread.known = self._outer
        self._known = {key: entry for key, entry in self._known.items() if sys.getrefcount(entry[1]) > 2}


class Dispatcher(Compiled):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._entry_points: dict[tuple[bytes, ...], Callable[..., Any]] = {}

    def __call__(self, *args: Any) -> Any:
        known = _thread.known
        if known is None:
            return Compiled.__call__(self, *args)
        key = tuple([_type_of(each, known) if isinstance(each, tuple) else compute_fingerprint(each) for each in args])
        if entry_point := self._entry_points.get(key):
            return entry_point(*args)
        result = Compiled.__call__(self, *args)
        if compiled := self.overloads.get(tuple(map(self.typeof_pyval, args))):
            self._entry_points[key] = compiled.entry_point
        return result


def _type_of(value: object, known: dict[int, tuple[bytes, object]]) -> bytes:
    if not (entry := known.get(id(value))):
        if len(known) == _MOST_REMEMBERED:
            known.clear()
        entry = known[id(value)] = compute_fingerprint(value), value
    return entry[0]
