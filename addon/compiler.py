"""Compiles the solvers in child processes, so that Blender stays responsive the first time that they are used."""

import json
import os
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
from ..core.errors import FlotsamError
from .objects import DOMAIN_OF_ROLE

# The child is a bare Python. It is given Blender's libraries, and this very copy of the package.
_CHILD = """
import importlib, importlib.util, json, pathlib, sys
job = json.load(sys.stdin)
sys.path[:] = job["path"]
spec = importlib.util.spec_from_file_location("flotsam", job["init"])
sys.modules["flotsam"] = importlib.util.module_from_spec(spec)
importlib.import_module("flotsam.core.compute.sources").use_folder(pathlib.Path(job["kernels"]))
for module in job["modules"]:
    importlib.import_module("flotsam.core.compute.kernel_cache").run_warm_up(module)
"""

_WITH_SOLIDS = {"water": "world.floating_warmup", "cloth": "world.draping_warmup"}

_children: list[subprocess.Popen[bytes]] = []
_began = 0.0
_compiled: set[str] = set()
_tried: set[str] = set()  # what a child failed at is left to this process


def _warm_ups(roles: Iterable[str]) -> list[str]:
    """The modules of `core` that compile all that these roles need."""
    roles = set(roles)
    domains = {DOMAIN_OF_ROLE[role] for role in roles if role in DOMAIN_OF_ROLE}
    if domains & {"rigid", "destruction", "vehicle"}:  # every solid has both: the second makes the events
        domains |= {"rigid", "destruction"}
    modules = [f"{package}.warmup" for package in ("world", *DOMAINS) if domains and package in {"world", *domains}]
    if "rigid" in domains:
        modules.append("effects.warmup")
    if "FRACTURE" in roles:
        modules.append("destruction.structure_warmup")
    if roles & {"JOINT", "BONES"} and "rigid" in domains:
        modules.append("rigid.joints.warmup")
    return modules + [module for name, module in _WITH_SOLIDS.items() if {"rigid", name} <= domains]


def is_ready(roles: Iterable[str]) -> bool:
    """Whether these roles can be simulated without a wait. If not, it sees that they are being compiled."""
    global _began
    wanted = [module for module in _warm_ups(roles) if module not in _compiled]
    if not wanted:
        return True
    try:
        from ..core.compute.kernel_cache import has_warmed_up, kernel_folder  # late: it brings in numba
    except FlotsamError:  # reading the scene reports it
        return True
    missing = [module for module in wanted if not has_warmed_up(module)]
    _compiled.update(set(wanted) - set(missing))
    if seconds_compiling() is None:
        untried = [module for module in missing if module not in _tried]
        if groups := _independent_groups(untried):
            _delete_outdated_kernels(kernel_folder())
        _children.clear()
        for group in groups:
            _tried.update(group)
            _start_child(group)
        _began = time.monotonic()
    return not missing or seconds_compiling() is None


def _independent_groups(modules: list[str]) -> list[list[str]]:
    """Cloth, water and the solids compile side by side. What joins them waits for the next call."""
    domains = [module for module in modules if module not in _WITH_SOLIDS.values()]
    surfaces = [module for module in domains if module.startswith(("cloth.", "water."))]
    solids = [module for module in domains if module not in surfaces]
    groups = [solids, *([module] for module in surfaces)] if domains else [modules]
    return [group for group in groups if group]


def _start_child(modules: list[str]) -> None:
    job = {
        "path": sys.path,  # with the extension's bundled wheels
        "init": str(sources.ROOT / "__init__.py"),
        "kernels": str(sources.kernel_root()),
        "modules": modules,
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


def _delete_outdated_kernels(folder: Path) -> None:
    """Those that an update of the extension has left behind. Any other folder may serve several versions."""
    if sources.PACKAGE.startswith("bl_ext.") and not os.environ.get(sources.FOLDER_VARIABLE):
        current = {sources.core_hash(), *map(sources.source_hash, (sources.ROOT / "core").rglob("*.py"))}
        outdated = [entry for entry in folder.parent.glob("*") if entry != folder]
        outdated += [each for each in folder.glob("*") if each.name.removesuffix(".done").split("-")[-1] not in current]
        for entry in outdated:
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
