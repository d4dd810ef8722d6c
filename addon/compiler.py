"""Compiles the solvers in child processes, so that Blender stays responsive the first time that they are used."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import bpy

from ..core.compute import sources
from ..core.domain import DOMAINS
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

_WITH_SOLIDS = {"water": "world.floating_warmup", "cloth": "world.draping_warmup"}

_children: list[subprocess.Popen[bytes]] = []
_began = 0.0
_compiled: set[str] = set()
_tried: set[str] = set()  # what a child failed at is left to this process


def _warm_ups(roles: Iterable[str]) -> dict[str, str]:
    """The modules that compile all that these roles need, each with the function to call."""
    roles = set(roles)
    domains = {DOMAIN_OF_ROLE[role] for role in roles if role in DOMAIN_OF_ROLE}
    if domains & {"rigid", "destruction", "vehicle"}:  # every solid has both: the second makes the events
        domains |= {"rigid", "destruction"}
    steps = {
        f"{package}.warmup": "run" for package in ("world", *DOMAINS) if domains and package in {"world", *domains}
    }
    if "FRACTURE" in roles:
        steps["destruction.structure_warmup"] = "run"
    if roles & {"JOINT", "BONES"} and "rigid" in domains:
        steps["rigid.joints.warmup"] = "run"
    return steps | {module: "run" for name, module in _WITH_SOLIDS.items() if {"rigid", name} <= domains}


def _receipt(module: str) -> Path:
    file = _ROOT.joinpath("core", *module.split(".")).with_suffix(".py")
    return sources.kernel_folder() / f"{module}-{sources.source_hash(file)}.done"


def is_ready(roles: Iterable[str]) -> bool:
    """Whether these roles can be simulated without a wait. If not, it sees that they are being compiled."""
    global _began
    wanted = _warm_ups(roles)
    missing = [module for module in wanted if module not in _compiled and not _receipt(module).exists()]
    _compiled.update(wanted.keys() - missing)
    if seconds_compiling() is None:
        untried = [module for module in missing if module not in _tried]
        if groups := _independent_groups(untried):
            _delete_outdated_kernels()
        _children.clear()
        for group in groups:
            _tried.update(group)
            _start_child({module: wanted[module] for module in group})
        _began = time.monotonic()
    return not missing or seconds_compiling() is None


def _independent_groups(modules: list[str]) -> list[list[str]]:
    """Cloth, water and the solids compile side by side. What joins them waits for the next call."""
    domains = [module for module in modules if module not in _WITH_SOLIDS.values()]
    surfaces = [module for module in domains if module.startswith(("cloth.", "water."))]
    solids = [module for module in domains if module not in surfaces]
    groups = [solids, *([module] for module in surfaces)] if domains else [modules]
    return [group for group in groups if group]


def _start_child(warm_ups: dict[str, str]) -> None:
    job = {
        "path": sys.path,  # with the extension's bundled wheels
        "package": sources.PACKAGE,
        "init": str(_ROOT / "__init__.py"),
        "kernels": str(sources.kernel_root()),
        "steps": [(module, function, str(_receipt(module))) for module, function in warm_ups.items()],
    }
    # Without -P, a json.py in the working folder would be run.
    with suppress(OSError):  # then this process compiles them
        command = [sys.executable, *getattr(bpy.app, "python_args", ()), "-P", "-c", _CHILD]
        no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        child = subprocess.Popen(command, stdin=subprocess.PIPE, creationflags=no_console)
        _children.append(child)
        assert child.stdin
        with child.stdin as pipe:
            pipe.write(json.dumps(job).encode())


def _delete_outdated_kernels() -> None:
    """Those that an update of the extension has left behind. A pip package's folder may serve several versions."""
    if sources.PACKAGE.startswith("bl_ext."):
        current = {sources.source_hash(file) for file in (_ROOT / "core").rglob("*.py")}
        for entry in sources.kernel_folder().glob("*-*"):
            if entry.name.removesuffix(".done").rpartition("-")[2] not in current:
                shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink(missing_ok=True)


def seconds_compiling() -> float | None:
    """None when no child is at work."""
    return time.monotonic() - _began if any(child.poll() is None for child in _children) else None


def stop() -> None:
    """What has been compiled so far is kept."""
    while _children:
        child = _children.pop()
        child.kill()
        child.wait()
    _tried.clear()
