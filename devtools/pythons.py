"""Finds the interpreters that the bpy wheels need, and the installer."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from .shell import DEV, REQUIREMENTS, DevError, run, say

_PROBE = "import sys, sysconfig as c; print(sys.implementation.name, c.get_config_var('py_version_short'), "
_PROBE += "getattr(sys, 'abiflags', ''), sys.executable, sep='|')"


def program(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


@cache
def installer() -> Path:
    """An environment that holds uv, which installs in seconds what takes pip minutes, and pip."""
    folder, wanted = DEV / "installer", REQUIREMENTS / "installer.txt"
    stamp, recipe = folder / "made-from", f"{folder}\n{wanted.read_text()}"
    if not (stamp.exists() and stamp.read_text() == recipe and program(folder, "python").exists()):
        say("Installing uv in .dev/installer")
        try:
            run(sys.executable, "-m", "venv", "--clear", folder, quiet=True)
        except DevError as error:
            raise DevError(f"{error}\nThis Python lacks venv or pip. On Debian, install python3-venv.") from error
        run(program(folder, "python"), "-m", "pip", "install", "-r", wanted, quiet=True)
        stamp.write_text(recipe)
    return folder


def uv(*arguments: object, **more: str) -> str:
    return run(program(installer(), "uv"), *arguments, quiet=True, more=more)


@cache
def find(version: str) -> Path:
    """CPython of that version, such as "3.11": one that is here already, or else one that uv fetches."""
    if found := _installed(version):
        return found
    say(f"Fetching Python {version} into .dev/pythons")
    try:
        uv("python", "install", "--no-bin", "--no-registry", "--install-dir", DEV / "pythons", version)
    except DevError as error:
        say(str(error))
    if found := _installed(version):
        return found
    raise DevError(f"Python {version} was not found, and uv could not fetch it. Install it and put it on PATH.")


def _installed(version: str) -> Path | None:
    for command in _candidates(version):
        try:
            answer = run(*command, "-c", _PROBE, quiet=True).strip()
        except DevError:  # such as pyenv's stand-in for a version that is not switched on
            continue
        if answer.startswith(wanted := f"cpython|{version}||"):  # no ABI flags: not a free-threaded build
            return Path(answer.removeprefix(wanted))
    return None


def _candidates(version: str) -> Iterator[list[object]]:
    yield [sys.executable]
    if on_path := shutil.which(f"python{version}"):
        yield [on_path]
    if launcher := shutil.which("py"):
        yield [launcher, f"-{version}"]
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for home in [*(pyenv / "versions").glob(f"{version}.*"), *(DEV / "pythons").glob(f"cpython-{version}.*")]:
        yield [home / "python.exe" if os.name == "nt" else home / "bin" / f"python{version}"]
