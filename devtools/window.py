"""`dev.py window`: runs tests/window/drive.py in a real Blender, which is given the zip and a folder for its work."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from . import packages, system
from .shell import ROOT, DevError, run, say

_WIDTH, _HEIGHT = 1280, 800


def drive(blender: Path | None, steps: list[str]) -> None:
    executable = shutil.which(str(blender or "blender"))
    if executable is None:
        raise DevError(f"{blender or 'blender'} was not found. Name a Blender executable with --blender.")
    folder = ROOT / "build" / "window"
    shutil.rmtree(folder, ignore_errors=True)
    say("Building the zip")
    asking = [
        "--background",
        "--factory-startup",
        "--python-expr",
        "import sys; print('Python %d.%d' % sys.version_info[:2])",
    ]
    answer = run(Path(executable).absolute(), *asking, quiet=True)
    python = next((each for each in packages.PYTHONS if f"Python {each}" in answer), max(packages.PYTHONS))
    # A Linux distribution's Blender has the system's Python, whatever its own version.
    with mock.patch.dict(packages.PYTHONS, {python: ("4.2.0", "99.0.0")}):
        extension = packages.build_extension(packages.build_wheel(folder), packages.this_platform(), python, folder)
    window = ["--enable-event-simulate", "--window-geometry", 0, 0, _WIDTH, _HEIGHT]
    script = ["--python-exit-code", 1, "--python", ROOT / "tests" / "window" / "drive.py"]
    with _display(folder) as display:
        scratch = {"BLENDER_USER_RESOURCES": str(folder / "user"), **display}  # the developer's own are left alone
        (folder / "user").mkdir()
        run(Path(executable).absolute(), *window, *script, "--", extension, folder, *steps, more=scratch)
    say(f"The window test passed. What it saved is in {folder.relative_to(ROOT)}.")


@contextmanager
def _display(folder: Path) -> Iterator[dict[str, str]]:
    """The environment variables of a virtual screen, where there is no real one."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        yield {}
        return
    system.require_program("Xvfb", "xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{_WIDTH}x{_HEIGHT}x24", "-nolisten", "tcp"]
    command += ["-fbdir", str(folder)]  # for screenshots: Blender's own come out black here
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            if not number:
                raise DevError("Xvfb did not start")
            yield {"DISPLAY": f":{number}"}
        finally:
            server.terminate()
