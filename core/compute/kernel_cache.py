"""Keeps compiled kernels on disk, and finds those that were shipped.

numba's own cache misses edits to a callee in another file, and two processes can race on its index. Here each
compiled signature is one checksummed file, named for everything that it was made from, and written atomically.
"""

import contextlib
import hashlib
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..files import atomic_write
from .internals import Cache, target_name, types
from .sources import PACKAGE, ROOT, core_hash, kernel_root, source_hash, was_edited

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel_folder() -> Path:
    """Where what is compiled on this machine goes."""
    return kernel_root() / target_name()


def shipped_folder() -> Path:
    """What `dev.py build` compiled. A checkout has none, nor has a processor or a numba that it was not made for."""
    return ROOT / "kernels" / target_name()


def run_warm_up(module: str) -> None:
    """Compiles the kernels of a module of `core` such as "cloth.warmup", and leaves a receipt beside them."""
    receipt = kernel_folder() / receipt_name(module)
    importlib.import_module(f"{PACKAGE}.core.{module}").run()
    receipt.parent.mkdir(parents=True, exist_ok=True)
    receipt.touch()


def has_warmed_up(module: str) -> bool:
    return any((folder / receipt_name(module)).exists() for folder in (shipped_folder(), kernel_folder()))


def receipt_name(module: str) -> str:
    return f"{module}-{core_hash()}.done"


def _described(kind: Any) -> object:
    """numba's name for a named tuple leaves out its module and its fields, which a kernel's file need not import."""
    if not isinstance(kind, types.BaseTuple):
        return str(kind)
    named = getattr(kind, "instance_class", None)
    identity = named and (named.__module__.removeprefix(PACKAGE), named.__qualname__, named._fields)
    return identity, [_described(each) for each in kind]


class KernelCache(Cache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Hashed now, so that an edit after the import cannot label old code with new sources.
        self._sources = source_hash(Path(function.__code__.co_filename))

    def file_name(self, kinds: tuple[Any, ...]) -> Path:
        """Within a folder of kernels. Compiled code imports its module by name, so a file that has moved is another."""
        module = self._function.__module__.removeprefix(PACKAGE)
        key = hashlib.sha256(repr((module, [_described(each) for each in kinds])).encode()).hexdigest()[:12]
        return Path(f"{module.rpartition('.')[2]}-{self._sources}", f"{self._function.__name__}-{key}.bin")

    def read(self, kinds: tuple[Any, ...]) -> bytes | None:
        name = self.file_name(kinds)
        for folder in (shipped_folder(), kernel_folder()):
            with contextlib.suppress(OSError):
                stored = (folder / name).read_bytes()
                checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:
                    return payload
        return None

    def write(self, kinds: tuple[Any, ...], payload: bytes) -> None:
        file = kernel_folder() / self.file_name(kinds)
        with contextlib.suppress(OSError):  # a full or read-only disk only costs the next start its compile time
            if not was_edited(Path(self._function.__code__.co_filename)):
                file.parent.mkdir(parents=True, exist_ok=True)
                with atomic_write(file) as draft:
                    draft.write(hashlib.sha256(payload).digest() + payload)
