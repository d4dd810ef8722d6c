"""Builds the pip package, and from it the extension's zips, so that both hold the same files."""

from __future__ import annotations

import json
import platform
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from . import pythons
from .environments import BARE_NEWEST, NEWEST
from .shell import ROOT, DevError, run, say
from .wheels import PLATFORMS, bundled
from .wine import HAS_WINE, WINDOWS

# The first Blender that has each Python, and the first that may not. Blender 4.2.0 ignores the Python tags of wheels.
PYTHONS = {"3.11": ("4.2.0", "5.1.0"), "3.13": ("5.1.0", "6.0.0")}
_KERNELS_OF = {"linux-x64": "linux-", "windows-x64": "win32-", "macos-arm64": "darwin-"}  # how their folder is named


def this_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    name = f"{system}-{'x64' if platform.machine().lower() in ('x86_64', 'amd64') else 'arm64'}"
    if name not in PLATFORMS:
        raise DevError(f"there is no extension for {name}, only for {', '.join(PLATFORMS)}")
    return name


def build(platforms: list[str] | None) -> None:
    say("Compiling the kernels, which takes some five minutes a platform the first time")
    wheel = build_wheel(ROOT / "dist", platforms or PLATFORMS)
    say(f"Made {wheel.relative_to(ROOT)}")
    for name in platforms or PLATFORMS:
        for python in PYTHONS:
            made = build_extension(wheel, name, python, ROOT / "dist")
            kernels = f"{'with' if has_kernels(made) else 'without'} kernels"
            say(f"Made and validated {made.relative_to(ROOT)} ({made.stat().st_size / 1e6:.0f} MB, {kernels})")
    say(f"Made {build_repository(ROOT / 'dist').relative_to(ROOT)}")


def build_repository(folder: Path) -> Path:
    """Lists the folder's zips, so that Blender can take it for a repository and offer updates."""
    _extension_tool("server-generate", "--repo-dir", folder)
    return folder / "index.json"


def build_wheel(folder: Path, platforms: Iterable[str] = ()) -> Path:
    """With kernels for those of the platforms that run here.

    By way of a source archive, so that nothing left over from an earlier build gets in.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--python", pythons.find(min(PYTHONS)), "--out-dir", scratch]
        pythons.uv("build", "--sdist", *options)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extraction_filter = lambda member, _: member  # it is our own; early Pythons lack `filter=`
            archive.extractall(scratch)
        source = next(Path(scratch).glob("*/pyproject.toml")).parent
        compilers = {**({"windows-x64": WINDOWS} if HAS_WINE else {}), this_platform(): NEWEST}
        for environment in (compilers[name] for name in platforms if name in compilers):
            unchecked = {"NUMBA_BOUNDSCHECK": "0"}
            environment.run("-m", "flotsam.devtools.shipping", source / "kernels", quiet=True, more=unchecked)
        pythons.uv("build", "--wheel", *options, source)
        return Path(shutil.copy(next(Path(scratch).glob("*.whl")), folder))


def has_kernels(package: Path) -> bool:
    with zipfile.ZipFile(package) as archive:
        return any(name.endswith(".bin") for name in archive.namelist())


def build_extension(wheel: Path, platform_name: str, python: str, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(scratch)
        source = Path(scratch) / "flotsam"
        shutil.copy(ROOT / "LICENSE", source)
        (source / "wheels").mkdir()
        wheels = [Path(shutil.copy(each, source / "wheels")).name for each in bundled(platform_name, python)]
        for kernels in source.glob("kernels/*"):
            if not kernels.name.startswith(_KERNELS_OF[platform_name]):
                shutil.rmtree(kernels)
        manifest = source / "blender_manifest.toml"
        added: dict[str, object] = {"platforms": [platform_name], "wheels": [f"./wheels/{name}" for name in wheels]}
        first, end = PYTHONS[python]
        added |= {"blender_version_min": first, "blender_version_max": end}
        lines = [f"{key} = {json.dumps(value, indent=2)}\n" for key, value in added.items()]
        lines += [
            line for line in manifest.read_text(encoding="utf-8").splitlines(True) if line.split(" ")[0] not in added
        ]
        manifest.write_text("".join(lines), encoding="utf-8")

        made = folder / f"flotsam-{wheel.name.split('-')[1]}-{platform_name}-blender-{first[:-2]}.zip"
        _extension_tool("build", "--source-dir", source, "--output-filepath", made)
        _extension_tool("validate", made)
        return made


def _extension_tool(*arguments: object) -> None:
    """Blender's own `--command extension`, which the bpy wheel carries as a script."""
    python = BARE_NEWEST.program()
    script = "site-packages/bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"
    run(python, next(BARE_NEWEST.folder.glob(f"**/{script}")), *arguments, quiet=True)
