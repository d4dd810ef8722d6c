"""Where compiled kernels are kept, and which source files they depend on. Imports no numba."""

import ast
import hashlib
import os
import re
import sys
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = __name__.rsplit(".", 3)[0]  # "flotsam" from pip, "bl_ext.<repository>.flotsam" as an extension
ROOT = Path(__file__).parents[2]
FOLDER_VARIABLE = "FLOTSAM_KERNEL_CACHE"

_DIGITS = 16  # of a hash. They are in paths, which Windows limits to 260 characters.
_FIRST_DEFINITION = re.compile(r"\n\n\n(?=def |class |@)")
_STARTED = time.time()
_host_folder: Path | None = None


def use_folder(folder: Path) -> None:
    """Lets the host application choose where kernels are kept."""
    global _host_folder
    _host_folder = folder


def kernel_root() -> Path:
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return Path(chosen)
    if _host_folder:
        return _host_folder
    if sys.platform == "win32":
        caches = Path(os.environ.get("LOCALAPPDATA") or Path.home())
    elif sys.platform == "darwin":
        caches = Path.home() / "Library" / "Caches"
    else:
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return caches / "flotsam" / "kernels"


@cache
def core_hash() -> str:
    """A hash of every file of the core."""
    return _joined(file.read_text(encoding="utf-8") for file in (ROOT / "core").rglob("*.py"))


@cache
def source_hash(file: Path) -> str:
    """A hash of the file and of all that it imports from this package, directly or not."""
    return _joined(map(_text, _reached_from(file)))


def was_edited(file: Path) -> bool:
    """Whether it or what it imports has changed under this process, which may then hold some of each version."""
    return any(_STARTED < each.stat().st_mtime <= time.time() for each in _reached_from(file))


def _reached_from(file: Path) -> set[Path]:
    reached, pending = {file}, [file]
    while pending:
        fresh = imported_by(pending.pop()) - reached
        reached |= fresh
        pending += fresh
    return reached


@cache
def imported_by(file: Path) -> frozenset[Path]:
    """The files of this package that it imports above its first definition, which is all that a kernel can see.

    Parsing whole files, as hashing them without their comments would need, adds a second to every start.
    """
    candidates = []
    for node in ast.parse(_FIRST_DEFINITION.split(_text(file), maxsplit=1)[0]).body:
        if isinstance(node, ast.ImportFrom) and (node.level or str(node.module).startswith(f"{PACKAGE}.")):
            parts = (node.module or "").removeprefix(f"{PACKAGE}.").split(".")
            base = (file.parents[node.level - 1] if node.level else ROOT).joinpath(*parts)
            candidates += [base.with_suffix(".py"), base / "__init__.py"]
            candidates += [base / f"{each.name}.py" for each in node.names]
    return frozenset(each for each in candidates if each.is_file())


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")


@cache
def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _joined(texts: Iterable[str]) -> str:
    return hashlib.sha256(b"".join(sorted(map(_digest, texts)))).hexdigest()[:_DIGITS]
