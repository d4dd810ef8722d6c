"""Python and Blender for Windows, under Wine on Linux."""

from __future__ import annotations

import platform
import shutil
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from . import pythons, system
from .environments import Environment
from .shell import DEV, ROOT, run, say, variables

HAS_WINE = (sys.platform, platform.machine()) == ("linux", "x86_64")  # or can have
_CONDA = Environment("conda", "3.11", ("conda",), with_checkout=False)
# bpy crashes unless all of these come from one place. The first two would ask to install Mono and Gecko.
_OVERRIDES = "mscoree,mshtml=;ucrtbase,msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1,concrt140=n,b"


@cache
def _wine() -> dict[str, str]:
    """Its environment variables. Sets it up if need be."""
    system.require_program("wine", "wine", "wine64")
    prefix = DEV / "wine"
    settings = {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": _OVERRIDES}
    if not (prefix / "made").exists():
        say("Setting up .dev/wine")
        prefix.mkdir(parents=True, exist_ok=True)
        run("wine", "winecfg", "-v", "win10", quiet=True, more=settings)
        (prefix / "made").touch()
    return settings


def _as_seen(value: object) -> str:
    return "Z:" + str(value.absolute()).replace("/", "\\") if isinstance(value, Path) else str(value)


class WineEnvironment(Environment):
    def run(
        self, *arguments: object, quiet: bool = False, cwd: Path = ROOT, more: Mapping[str, object] | None = None
    ) -> str:
        """Paths are translated. Wine's Python needs a pipe to print to, so the output comes at the end."""
        given = {"FLOTSAM_KERNEL_CACHE": Path(variables()["FLOTSAM_KERNEL_CACHE"]), **(more or {})}
        given["WINEPATH"] = self.folder / "Library" / "bin"
        settings = {**_wine(), **{name: _as_seen(value) for name, value in given.items()}}
        printed = run("wine", self.program(), *map(_as_seen, arguments), quiet=True, cwd=cwd, more=settings)
        if not quiet:
            say(printed)
        return printed

    def create(self, folder: Path, *more: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        _CONDA.run(Path(__file__).with_name("conda_python.py"), self.python, folder, quiet=True)
        libraries = folder / "Lib" / "site-packages"
        target = ["--target", libraries, "--python-platform", "windows", "--python", pythons.find(self.python)]
        pythons.uv("pip", "install", *target, "--only-binary", ":all:", "--compile-bytecode", *self._wanted(), *more)
        if self.with_checkout:
            (libraries / "flotsam").symlink_to(ROOT)

    def _path_of(self, name: str) -> Path:
        return self.folder / f"{name}.exe"

    def _prepare_system(self) -> None:
        _wine()


# The oldest Blender, because its numpy makes 32-bit integers on Windows, and it installs wheels with least care.
WINDOWS = WineEnvironment("windows-4.2", "3.11", ("bpy-4.2", "bundled-3.11", "tests"))
BARE_WINDOWS = WineEnvironment("bare-windows-4.2", "3.11", ("bpy-4.2",), with_checkout=False)
