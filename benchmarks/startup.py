"""How long an artist waits before the first frame."""

import importlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ..core.compute.sources import FOLDER_VARIABLE
from ..core.domain import DOMAINS
from ..devtools import packages, wine
from ..devtools.environments import BARE_NEWEST, NEWEST, Environment
from .harness import Figure, benchmark, in_fresh_process, stopwatch

_TRIES = 3
_BUILT_ON = {"destruction": "rigid", "vehicle": "rigid"}


@benchmark
def compiling() -> Iterator[Figure]:
    """Each domain's kernels where none are shipped, once. What builds on another finds that done."""
    with tempfile.TemporaryDirectory() as solids, tempfile.TemporaryDirectory() as others:
        for domain in DOMAINS:
            cache = solids if "rigid" in (domain, _BUILT_ON.get(domain)) else f"{others}/{domain}"
            seconds = in_fresh_process(_warm_up, f"{domain}.warmup", "run", **{FOLDER_VARIABLE: cache})
            name = domain.capitalize() + (f", after {_BUILT_ON[domain]}" if domain in _BUILT_ON else "")
            yield Figure(name, seconds, "s", at_most=45)
            if cache != solids:
                shutil.copytree(cache, solids, dirs_exist_ok=True)
        seconds = in_fresh_process(_warm_up, "world.floating_warmup", "run", **{FOLDER_VARIABLE: solids})
        yield Figure("Floating, after rigid and water", seconds, "s", at_most=45)
        seconds = in_fresh_process(_warm_up, "world.draping_warmup", "run", **{FOLDER_VARIABLE: solids})
        yield Figure("Draping, after rigid and cloth", seconds, "s", at_most=45)


@benchmark
def starting() -> Iterator[Figure]:
    """A new Blender enables Flotsam, gives one small mesh a role, and plays two frames. The kernels are on disk."""
    enabling = []
    for role in ("cloth", "water", "rigid"):
        runs = [in_fresh_process(_start, role) for _ in range(_TRIES)]
        enabling += [seconds for seconds, _ in runs]
        yield Figure(f"First frames of {role}", min(seconds for _, seconds in runs), "s", at_most=2)
    yield Figure("Enabling the extension", min(enabling), "s", at_most=0.3)


@benchmark
def installed() -> Iterator[Figure]:
    """From opening the harbour to its second frame: the first start after installing, and the next."""
    blenders = {packages.this_platform(): (BARE_NEWEST, NEWEST)}
    if wine.HAS_WINE:
        blenders["windows-x64"] = wine.BARE_WINDOWS, wine.WINDOWS
    with tempfile.TemporaryDirectory() as scratch:
        wheel = packages.build_wheel(Path(scratch), blenders)
        for name, (bare, with_libraries) in blenders.items():
            folder = Path(scratch, name)
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder / "wheel")
            (folder / "zip").mkdir()
            extension = packages.build_extension(wheel, name, bare.python, folder)
            yield from _first_start(f"zip on {name}", bare, folder, extension, BLENDER_USER_RESOURCES=folder / "zip")
            yield from _first_start(f"wheel on {name}", with_libraries, folder, PYTHONPATH=folder / "wheel")


def _first_start(name: str, blender: Environment, folder: Path, *extension: Path, **places: Path) -> Iterator[Figure]:
    script, cache = Path(__file__).parent / "harness" / "second_frame.py", folder / name
    variables = {**places, FOLDER_VARIABLE: cache, "PYTHONDONTWRITEBYTECODE": ""}
    printed = [blender.run(script, *arguments, quiet=True, cwd=folder, more=variables) for arguments in (extension, ())]
    first, later = (float(each.partition("Seconds:")[2].split()[0]) for each in printed)
    compiled = len(list(cache.rglob("*.bin")))
    yield Figure(f"First start of the {name}", first, "s", quality=f"{compiled} kernels compiled", sound=not compiled)
    yield Figure(f"That over a warm start of the {name}", first / later, "×", at_most=3)


def _warm_up(module: str, function: str) -> float:
    seconds = stopwatch()
    getattr(importlib.import_module(f"..core.{module}", __package__), function)()
    return seconds()


def _start(role: str) -> tuple[float, float]:
    import bpy

    from .. import register

    seconds = stopwatch()
    register()
    enabling = seconds()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    (bpy.ops.mesh.primitive_cube_add if role == "rigid" else bpy.ops.mesh.primitive_grid_add)()
    seconds = stopwatch()
    getattr(bpy.ops.flotsam, f"make_{role}")()
    for frame in (1, 2, 3):
        bpy.context.scene.frame_set(frame)
    return enabling, seconds()
