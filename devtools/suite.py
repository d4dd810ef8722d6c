"""`dev.py test`: the linters and the tests, in two queues side by side."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import system
from .environments import BARE_NEWEST, BARE_OLDEST, LATEST, LINT, NEWEST, OLDEST, PREVIOUS, Environment
from .shell import DEV, ROOT, DevError, run, say
from .wine import BARE_WINDOWS, HAS_WINE, WINDOWS

_CHECKED = ("core", "addon", "batch", "benchmarks", "devtools", "sample_blends", "testbeds")


@dataclass(frozen=True)
class Part:
    title: str
    environments: tuple[Environment, ...]
    run: Callable[[list[str], bool], str]  # takes pytest's arguments and whether to be quiet; returns what it printed


def _lint(_: list[str], quiet: bool) -> str:
    # mypy and import-linter know a package by the name of its folder, and a checkout may have any.
    copy = DEV / "named" / "flotsam"
    shutil.rmtree(copy, ignore_errors=True)
    for name in _CHECKED:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", "*.blend"))
    shutil.copy2(ROOT / "__init__.py", copy)
    settings = ROOT / "pyproject.toml"
    checks: list[tuple[Path, str, list[object]]] = [
        (ROOT, "ruff", ["check", "--output-format=concise"]),
        (ROOT, "ruff", ["format", "--diff"]),
        (copy.parent, "lint-imports", ["--no-cache", "--no-logo", settings]),
        (copy.parent, "mypy", ["--config-file", settings, "--package", "flotsam"]),
    ]
    printed, failures = "", []
    for folder, tool, arguments in checks:
        try:
            printed += run(LINT.program(tool), *arguments, quiet=quiet, cwd=folder)
        except DevError as error:
            failures.append(str(error))
    if failures:
        raise DevError("\n".join(failures))
    return printed


def _pytest(title: str, environment: Environment, markers: str, *others: Environment, **more: str) -> Part:
    def test(arguments: list[str], quiet: bool) -> str:
        options = ["-m", markers, "-p", "no:cacheprovider", "--durations=8"]
        # Side by side, the parts share the cores. Tests of threading set their own counts.
        share = {"NUMBA_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // 2)), "OPENBLAS_NUM_THREADS": "1"}
        variables = {**share, **more} if quiet else more
        return environment.run("-m", "pytest", *options, *arguments, quiet=quiet, more=variables)

    return Part(title, (environment, *others), test)


def _windows(arguments: list[str], quiet: bool) -> str:
    printed = _pytest("", WINDOWS, "smoke").run(arguments, quiet)
    return printed if arguments else printed + _pytest("", NEWEST, "wine").run([], quiet)


PARTS = {
    "lint": Part("ruff, the layers and mypy", (LINT,), _lint),
    "5.2": _pytest("Blender 5.2", NEWEST, "not packaging"),
    "4.5": _pytest("Blender 4.5, smoke test", PREVIOUS, "smoke"),
    "4.2": _pytest("Blender 4.2, smoke test", OLDEST, "smoke"),
    "5.3": _pytest("Blender 5.3, smoke test", LATEST, "smoke"),
    "packages": _pytest("The zip and the wheel, installed", NEWEST, "packaging and not wine", BARE_OLDEST, BARE_NEWEST),
    "bounds": _pytest(
        "Blender 4.5, with bounds checking", PREVIOUS, "not packaging and not processes", NUMBA_BOUNDSCHECK="1"
    ),
}
if HAS_WINE:
    PARTS["windows"] = Part("Windows, under Wine", (WINDOWS, BARE_WINDOWS, NEWEST, BARE_NEWEST), _windows)
# The longest first. A part follows the one that compiles its kernels.
_QUEUES = (("5.2", "packages"), ("windows", "lint", "4.5", "4.2", "5.3", "bounds"))
_ON_REQUEST = ("bounds",)  # it compiles every kernel once more, which would take a first run past half an hour


def run_suite(only: list[str] | None, arguments: list[str]) -> None:
    chosen = only or (["5.2"] if arguments else [name for name in PARTS if name not in _ON_REQUEST])
    if "packages" in chosen:
        system.require_program("git", "git")
    for name in chosen:  # before the threads start, so that no two make the same one
        for environment in PARTS[name].environments:
            environment.program()
    quiet = len(set(chosen)) > 1

    def failures(queue: tuple[str, ...]) -> list[str]:
        return [name for name in queue if name in chosen and not _passes(PARTS[name], arguments, quiet)]

    with ThreadPoolExecutor(len(_QUEUES)) as pool:
        failed = [name for names in pool.map(failures, _QUEUES) for name in names]
    if failed:
        raise DevError(f"failed: {', '.join(failed)}. Run one part again with `python dev.py test --only {failed[0]}`.")
    say("All parts passed.")


def _passes(part: Part, arguments: list[str], quiet: bool) -> bool:
    say(f"Started: {part.title}")
    began = time.monotonic()
    try:
        printed, passed = part.run(arguments, quiet), True
    except DevError as error:
        printed, passed = str(error), False
    say(f"\n===== {part.title}: {'passed' if passed else 'FAILED'} in {time.monotonic() - began:.0f} s\n{printed}")
    return passed
