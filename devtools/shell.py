"""Where things are, and how other programs are run."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DEV = ROOT / ".dev"
REQUIREMENTS = ROOT / "devtools" / "requirements"


class DevError(Exception):
    """Ends dev.py with this message and no traceback."""


def variables(**more: str) -> dict[str, str]:
    """The environment of a child: this one's, less what would let another Python's packages in."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    # uv does not read pip's settings, which is where a company's mirror and certificate usually are.
    as_pip = {"SSL_CERT_FILE": inherited.get("PIP_CERT"), "UV_DEFAULT_INDEX": inherited.get("PIP_INDEX_URL")}
    defaults = {"FLOTSAM_KERNEL_CACHE": str(DEV / "kernels"), "PYTHONUTF8": "1"}
    return {**defaults, **{name: value for name, value in as_pip.items() if value}, **inherited, **more}


def run(*command: object, quiet: bool = False, cwd: Path = ROOT, more: Mapping[str, str] | None = None) -> str:
    """Runs a program to its end. A quiet one's output is returned, or shown if it fails."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            cwd=cwd,
            env=variables(**(more or {})),
            stdin=subprocess.DEVNULL if quiet else None,
            stdout=subprocess.PIPE if quiet else None,
            stderr=subprocess.STDOUT if quiet else None,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise DevError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode:
        raise DevError(f"`{shlex.join(words)}` ended with status {done.returncode}\n{done.stdout or ''}".rstrip())
    return done.stdout or ""


def say(text: str) -> None:
    print(text, flush=True)
