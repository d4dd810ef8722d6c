"""Keeps compiled kernels on disk.

numba's own cache misses edits to a callee in another file, and two processes can race on its index. Here each
compiled signature is one checksummed file, named for everything that it was made from, and written atomically.
"""

import contextlib
import hashlib
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize

from .sources import kernel_folder, source_hash

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_NUMPY_MAJOR = np.__version__.partition(".")[0]


def _described(kind: Any) -> object:
    """numba's name for a named tuple leaves out its module and its fields, which a kernel's file need not import."""
    if not isinstance(kind, numba.types.BaseTuple):
        return str(kind)
    named = getattr(kind, "instance_class", None)
    return named and (named.__module__, named.__qualname__, named._fields), [_described(each) for each in kind]


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Hashed now, so that an edit after the import cannot label old code with new sources.
        self._sources = source_hash(Path(function.__code__.co_filename))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            stored = self._file(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:
            raise TypeError(f"{self._function.__qualname__} holds an address of this process; pass it as an argument")
        payload = serialize.dumps(cres._reduce())
        file = self._file(sig, cres.codegen)
        draft = file.with_suffix(f".{os.getpid()}")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(file)
        except OSError:  # a full or read-only disk only costs the next start its compile time
            with contextlib.suppress(OSError):
                draft.unlink()

    def _file(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        arguments = [_described(each) for each in getattr(signature, "args", signature)]
        recipe = (arguments, codegen.magic_tuple(), numba.__version__, _NUMPY_MAJOR, numba.config.BOUNDSCHECK)
        # Compiled code imports its module by name, so a file that has moved is another one.
        key = hashlib.sha256(repr((function.__module__, recipe)).encode()).hexdigest()[:16]
        module = function.__module__.rpartition(".")[2]
        return kernel_folder() / f"{module}-{self._sources}" / f"{function.__name__}-{key}.bin"
