"""The Linux libraries and programs that pip cannot bring: installed where that is allowed, named otherwise."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys
from functools import cache
from pathlib import Path

from .shell import DevError, run, say

# Each library, and the Debian package that holds it.
_TO_IMPORT_BPY = {
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXfixes.so.3": "libxfixes3",
    "libXi.so.6": "libxi6",
    "libXrender.so.1": "libxrender1",
    "libXt.so.6": "libxt6",
    "libXxf86vm.so.1": "libxxf86vm1",
    "libSM.so.6": "libsm6",
    "libICE.so.6": "libice6",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
}
_SOFTWARE_DRIVER = ("lib*/dri/swrast_dri.so", "lib/*/dri/swrast_dri.so")


@cache
def require_libraries() -> None:
    if sys.platform != "linux":
        return
    missing = [package for library, package in _TO_IMPORT_BPY.items() if not _loads(library)]
    has_mesa = _loads("libEGL_mesa.so.0") and any(any(Path("/usr").glob(place)) for place in _SOFTWARE_DRIVER)
    if not has_mesa and not _loads("libEGL_nvidia.so.0"):  # without a driver, Workbench aborts the process
        missing += ["libegl-mesa0", "libgl1-mesa-dri"]
    _install(missing)


def require_program(name: str, *packages: str) -> None:
    _install([] if shutil.which(name) else list(packages))


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _install(packages: list[str]) -> None:
    if not packages:
        return
    advice = f"system packages are missing. On Debian or Ubuntu: sudo apt-get install {' '.join(packages)}"
    if not shutil.which("apt-get"):
        raise DevError(advice)
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    say(f"Installing {' '.join(packages)}")
    try:
        run(*apt, "update", quiet=True)
        run(*apt, "install", "--yes", "--no-install-recommends", *packages, quiet=True)
    except DevError as error:
        raise DevError(f"{advice}\n{error}") from error
