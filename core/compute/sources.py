"""Where compiled kernels are kept, and which source files they depend on. Imports no numba."""

import hashlib
import os
import re
import sys
from functools import cache
from pathlib import Path

PACKAGE = __name__.rsplit(".", 3)[0]  # "flotsam" from pip, "bl_ext.<repository>.flotsam" as an extension
FOLDER_VARIABLE = "FLOTSAM_KERNEL_CACHE"

_RELATIVE_IMPORT = re.compile(r"^\s*from (\.+)([\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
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


def kernel_folder() -> Path:
    """Compiled code names its modules, so each package name and Python has a folder of its own."""
    return kernel_root() / f"{PACKAGE}-{sys.implementation.cache_tag}"


@cache
def source_hash(file: Path) -> str:
    """A hash of the file and of all that it imports from this package, directly or not."""
    reached, pending = {file}, [file]
    while pending:
        fresh = _read(pending.pop())[1] - reached
        reached |= fresh
        pending += fresh
    return hashlib.sha256(b"".join(sorted(_read(each)[0] for each in reached))).hexdigest()[:20]


@cache
def _read(file: Path) -> tuple[bytes, frozenset[Path]]:
    """The digest of a file, and the files that it imports."""
    text = file.read_text(encoding="utf-8")
    candidates = []
    for dots, module, bracketed, plain in _RELATIVE_IMPORT.findall(text):
        base = file.parents[len(dots) - 1].joinpath(*module.split("."))
        candidates += [base.with_suffix(".py"), base / "__init__.py"]
        candidates += [base / f"{name}.py" for name in re.findall(r"\w+", bracketed or plain)]
    return hashlib.sha256(text.encode()).digest(), frozenset(each for each in candidates if each.is_file())
