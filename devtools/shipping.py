"""Run by a Python that has numba, as `shipping FOLDER`: compiles every kernel, and copies them into the folder.

The warm-ups are the declaration of the kernels' signatures. What they call is what is shipped.
"""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

from ..core.compute import kernel_cache
from ..core.compute.dispatch import Dispatcher
from ..core.compute.internals import COMMON_PROCESSOR, compute_fingerprint, target_name
from ..core.compute.sources import PACKAGE, ROOT

Call = tuple[Any, tuple[Any, ...]]  # a kernel, and the types of its arguments


def modules(pattern: str) -> list[str]:
    """Those of the core, named from there."""
    core = ROOT / "core"
    return sorted(".".join(file.relative_to(core).with_suffix("").parts) for file in core.rglob(pattern))


@contextmanager
def recorded_calls() -> Iterator[set[Call]]:
    """From Python. A kernel that only kernels call is compiled into them."""
    calls: set[Call] = set()
    seen, call = set(), Dispatcher.__call__

    def record(kernel: Any, *arguments: Any) -> Any:
        if (key := (kernel, compute_fingerprint(arguments))) not in seen:
            seen.add(key)
            calls.add((kernel, tuple(map(kernel.typeof_pyval, arguments))))
        return call(kernel, *arguments)

    with mock.patch.object(Dispatcher, "__call__", record):
        yield calls


@cache
def declared_calls() -> set[Call]:
    with recorded_calls() as calls:
        for module in modules("*warmup.py"):
            kernel_cache.run_warm_up(module)
    return calls


def copy_to(folder: Path) -> None:
    names = [kernel._cache.file_name(kinds) for kernel, kinds in declared_calls()]
    for name in [*names, *map(kernel_cache.receipt_name, modules("*warmup.py"))]:
        copy = folder / target_name() / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(kernel_cache.kernel_folder() / name, copy)
        if f"{PACKAGE}.core.".encode() in copy.read_bytes():
            sys.exit(f"{name} would load only as `{PACKAGE}`. Let it return and raise none of our own classes.")


if __name__ == "__main__" and COMMON_PROCESSOR in target_name():  # any other's would serve this machine alone
    copy_to(Path(sys.argv[1]))
