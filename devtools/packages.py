"""Builds the pip package, and from it the extension's zips, so that both hold the same files."""

from __future__ import annotations

import json
import platform
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from . import pythons
from .environments import BARE_NEWEST
from .shell import DEV, REQUIREMENTS, ROOT, DevError, run, say

# Blender's name for each platform, and the wheel tags that run wherever Blender does.
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_12_0_arm64",),
}
_PYTHONS = ("3.11", "3.13")


def this_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    name = f"{system}-{'x64' if platform.machine().lower() in ('x86_64', 'amd64') else 'arm64'}"
    if name not in PLATFORMS:
        raise DevError(f"there is no extension for {name}, only for {', '.join(PLATFORMS)}")
    return name


def build(platforms: list[str] | None) -> None:
    wheel = build_wheel(ROOT / "dist")
    say(f"Made {wheel.relative_to(ROOT)}")
    for name in platforms or PLATFORMS:
        made = build_extension(wheel, name, ROOT / "dist")
        say(f"Made and validated {made.relative_to(ROOT)} ({made.stat().st_size / 1e6:.0f} MB)")


def build_wheel(folder: Path) -> Path:
    """By way of a source archive, so that nothing left over from an earlier build gets in."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        pythons.uv("build", "--python", pythons.find(_PYTHONS[0]), "--out-dir", scratch)
        return Path(shutil.copy(next(Path(scratch).glob("*.whl")), folder))


def build_extension(wheel: Path, platform_name: str, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(scratch)
        source = Path(scratch) / "flotsam"
        shutil.copy(ROOT / "LICENSE", source)
        (source / "wheels").mkdir()
        bundled = [Path(shutil.copy(each, source / "wheels")).name for each in _dependencies(platform_name)]
        manifest = source / "blender_manifest.toml"
        added = {"platforms": [platform_name], "wheels": [f"./wheels/{name}" for name in bundled]}
        lines = [f"{key} = {json.dumps(value, indent=2)}\n" for key, value in added.items()]
        manifest.write_text("".join(lines) + manifest.read_text(encoding="utf-8"), encoding="utf-8")

        made = folder / f"flotsam-{wheel.name.split('-')[1]}-{platform_name}.zip"
        _extension_tool("build", "--source-dir", source, "--output-filepath", made)
        _extension_tool("validate", made)
        return made


def _dependencies(platform_name: str) -> list[Path]:
    """The wheels to bundle, downloaded once."""
    wheels = []
    for python in _PYTHONS:
        wanted, folder = REQUIREMENTS / f"bundled-{python}.txt", DEV / "wheels" / f"{platform_name}-{python}"
        stamp, recipe = folder / "made-from", repr((wanted.read_text(), PLATFORMS[platform_name]))
        if not (stamp.exists() and stamp.read_text() == recipe):
            shutil.rmtree(folder, ignore_errors=True)
            pip = [pythons.program(pythons.installer(), "python"), "-m", "pip", "download", "--no-deps"]
            target = [f"--python-version={python}", *(f"--platform={tag}" for tag in PLATFORMS[platform_name])]
            run(*pip, "--only-binary=:all:", *target, "--dest", folder, "-r", wanted, quiet=True)
            stamp.write_text(recipe)
        wheels += sorted(folder.glob("*.whl"))
    return wheels


def _extension_tool(*arguments: object) -> None:
    """Blender's own `--command extension`, which the bpy wheel carries as a script."""
    python = BARE_NEWEST.program()
    script = "site-packages/bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"
    run(python, next(BARE_NEWEST.folder.glob(f"**/{script}")), *arguments, quiet=True)
