"""Compiles the solvers in a child process, so that Blender stays responsive the first time that they are used."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from ..core.compute import sources
from ..core.domain import COUPLED_PAIRS, DOMAINS
from .objects import DOMAIN_OF_ROLE

_ROOT = Path(__file__).parent.parent
# Compiled code names its modules, so the child must load the package under the very same name.
_CHILD = """
import importlib, importlib.util, json, pathlib, sys, types
job = json.load(sys.stdin)
sys.path[:] = job["path"]
names = job["package"].split(".")
for depth in range(1, len(names)):
    sys.modules[".".join(names[:depth])] = types.ModuleType(names[depth - 1])
spec = importlib.util.spec_from_file_location(job["package"], job["init"])
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
importlib.import_module(spec.name + ".core.compute.sources").use_folder(pathlib.Path(job["kernels"]))
for module, function, receipt in job["steps"]:
    getattr(importlib.import_module(f"{spec.name}.core.{module}"), function)()
    pathlib.Path(receipt).touch()
"""

_child: subprocess.Popen[bytes] | None = None
_began = 0.0
_settled: set[str] = set()  # compiled, or left to this process because a child has had its try


def _warm_ups(roles: Iterable[str]) -> dict[str, str]:
    """The modules that compile all that these roles need, each with the function to call."""
    domains = {DOMAIN_OF_ROLE[role] for role in roles if role in DOMAIN_OF_ROLE}
    if domains & {"rigid", "destruction", "vehicle"}:  # every solid has both: the second makes the events
        domains |= {"rigid", "destruction"}
    steps = {f"{domain}.warmup": "run" for domain in DOMAINS if domain in domains}
    return steps | {f"coupling.{a}_{b}": "warm_up" for a, b in COUPLED_PAIRS if {a, b} <= domains}


def _receipt(module: str) -> Path:
    file = _ROOT.joinpath("core", *module.split(".")).with_suffix(".py")
    return sources.kernel_folder() / f"{module}-{sources.source_hash(file)}.done"


def is_ready(roles: Iterable[str]) -> bool:
    """Whether these roles can be simulated without a wait. If not, it sees that they are being compiled."""
    global _child, _began
    wanted = _warm_ups(roles)
    if seconds_compiling() is not None:
        return all(_receipt(module).exists() for module in wanted)
    missing = [module for module in wanted if module not in _settled and not _receipt(module).exists()]
    _settled.update(wanted)
    if not missing:
        return True
    _delete_outdated_kernels()
    job = {
        "path": sys.path,  # with the extension's bundled wheels
        "package": sources.PACKAGE,
        "init": str(_ROOT / "__init__.py"),
        "kernels": str(sources.kernel_root()),
        "steps": [(module, wanted[module], str(_receipt(module))) for module in missing],
    }
    try:
        no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        _child = subprocess.Popen([sys.executable, "-c", _CHILD], stdin=subprocess.PIPE, creationflags=no_console)
        assert _child.stdin
        with _child.stdin as pipe:
            pipe.write(json.dumps(job).encode())
    except OSError:
        return True
    _began = time.monotonic()
    return False


def _delete_outdated_kernels() -> None:
    """Those that an update of the extension has left behind. A pip package's folder may serve several versions."""
    if sources.PACKAGE.startswith("bl_ext."):
        current = {sources.source_hash(file) for file in (_ROOT / "core").rglob("*.py")}
        for entry in sources.kernel_folder().glob("*-*"):
            if entry.name.removesuffix(".done").rpartition("-")[2] not in current:
                shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink(missing_ok=True)


def seconds_compiling() -> float | None:
    """None when no child is at work."""
    return time.monotonic() - _began if _child and _child.poll() is None else None


def stop() -> None:
    """What has been compiled so far is kept."""
    if _child and _child.poll() is None:
        _child.kill()
        _child.wait()
    _settled.clear()
