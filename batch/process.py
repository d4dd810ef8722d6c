"""Runs one shot's Blender, and talks to it.

The task goes in a file. Messages come back as marked lines among whatever else Blender prints. The child's input is
a pipe that is never written to: when it closes, the parent is gone, and the child ends too.
"""

import collections
import dataclasses
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.compute import sources
from .console import clock
from .process_tree import ProcessTree
from .product import version
from .shots import Means, Shot, UsageError

MARK = "\x1eflotsam "
SERVE = "serve-one-shot"  # the hidden subcommand that a child is started with
_LOG_LINES = 40

Message = dict[str, Any]
_running: set[subprocess.Popen[bytes]] = set()
_stopping = threading.Event()


@dataclass(frozen=True)
class Task:
    shot: Shot
    means: Means
    attempt: str  # names the drafts

    def write(self, path: Path) -> None:
        fields = {"shot": self.shot.to_json(), "means": dataclasses.asdict(self.means), "attempt": self.attempt}
        path.write_text(json.dumps({"version": version(), **fields}))

    @classmethod
    def read(cls, path: Path) -> "Task":
        stored = json.loads(path.read_text())
        if stored["version"] != version():
            raise UsageError(f"The command is Flotsam {stored['version']}, and Blender has {version()}. Update one.")
        return cls(Shot.from_json(stored["shot"]), Means(**stored["means"]), stored["attempt"])


def find_blender(wanted: str | None) -> str | None:
    """The executable that is to run shots, or None for this Python's bpy module."""
    if wanted is None and ("bpy" in sys.modules or importlib.util.find_spec("bpy")):
        return None
    if found := shutil.which(os.path.expanduser(wanted or "blender")):
        return os.path.abspath(found)
    if wanted:
        raise UsageError(f"--blender: {wanted} is not a program")
    raise UsageError(
        "Blender is needed: `pip install bpy`, or name an executable that has the extension with --blender"
    )


def run(task: Task, listen: Callable[[Message], None]) -> tuple[str, str, bool]:
    """Passes each message on. Returns how the process ended, its last words, and whether it came as far as the shot."""
    log: collections.deque[str] = collections.deque(maxlen=_LOG_LINES)
    folder = tempfile.TemporaryDirectory(prefix="flotsam-", ignore_cleanup_errors=True)
    overdue = threading.Event()
    with folder as scratch, _start(task, Path(scratch)) as child:
        _running.add(child)
        timer = threading.Timer(min(task.means.time_limit or 0, threading.TIMEOUT_MAX), _kill, (child, overdue))
        try:
            if _stopping.is_set():
                _kill(child)
            elif task.means.time_limit:
                timer.start()
            has_spoken = _relay(child, listen, log)
            child.wait()
        finally:
            timer.cancel()
            _kill(child)
            _running.discard(child)
    if overdue.is_set():
        ending = f"It passed the time limit of {clock(task.means.time_limit or 0)}."
    elif _stopping.is_set():
        ending = "It was interrupted."
    elif has_spoken:
        ending = f"Blender crashed ({_status(child.returncode)})."
    else:
        last_words = f' It said: "{log[-1]}"' if log else ""
        hint = " Is the extension enabled in it?" if task.means.blender else ""
        ending = f"Blender did not start Flotsam ({_status(child.returncode)}).{last_words}{hint}"
    return ending, "\n".join(log), has_spoken or overdue.is_set()


@contextmanager
def stopping_all() -> Iterator[None]:
    """For an interrupt: ends the children that there are, and any that start meanwhile."""
    _stopping.set()
    try:
        for child in list(_running):
            _kill(child)
        yield
    finally:
        _stopping.clear()


def _start(task: Task, scratch: Path) -> subprocess.Popen[bytes]:
    task.write(scratch / "task.json")
    variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))  # a killed Blender cannot tidy up
    if task.means.threads:
        variables |= dict.fromkeys(("NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(task.means.threads))
    if blender := find_blender(task.means.blender):
        command = [blender, "--background", "--disable-autoexec", "--command", "flotsam", SERVE]
    else:
        # The module starts with no extension enabled, and must not bring the artist's own folders in line with that.
        variables["BLENDER_USER_RESOURCES"] = str(scratch)
        command = [sys.executable, "-P", "-m", f"{sources.PACKAGE}.addon"]
    if not shutil.which(command[0]):
        raise UsageError(f"{command[0]} is not a program")
    return ProcessTree(
        [*command, scratch / "task.json"],
        env=os.environ | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def _relay(child: subprocess.Popen[bytes], listen: Callable[[Message], None], log: collections.deque[str]) -> bool:
    has_spoken = False
    for line in child.stdout or ():
        printed, marked, message = line.decode(errors="replace").partition(MARK)
        log.extend(filter(None, [printed.strip()]))
        if marked:
            try:
                content, _ = json.JSONDecoder().raw_decode(message)
            except ValueError:  # cut short by the end of the process
                continue
            has_spoken = True
            listen(content)
    return has_spoken


def _kill(child: subprocess.Popen[bytes], reason: threading.Event | None = None) -> None:
    if child.returncode is not None:
        return
    if reason:
        reason.set()
    child.kill()


def _status(code: int) -> str:
    if code == -getattr(signal, "SIGKILL", 0):
        return "killed, perhaps for lack of memory"
    return (signal.strsignal(-code) or f"signal {-code}") if code < 0 else f"exit status {code}"
