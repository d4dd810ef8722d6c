"""Builds the pip package, and from it the extension's zips, so that both hold the same files."""

from __future__ import annotations

import json
import platform
import re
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
# The first Blender that has each Python, and the first that may not. Blender 4.2.0 ignores the Python tags of wheels.
PYTHONS = {"3.11": ("4.2.0", "5.1.0"), "3.13": ("5.1.0", "6.0.0")}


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
        for python in PYTHONS:
            made = build_extension(wheel, name, python, ROOT / "dist")
            say(f"Made and validated {made.relative_to(ROOT)} ({made.stat().st_size / 1e6:.0f} MB)")
    say(f"Made {build_repository(ROOT / 'dist').relative_to(ROOT)}")


def build_repository(folder: Path) -> Path:
    """Lists the folder's zips, so that Blender can take it for a repository and offer updates."""
    _extension_tool("server-generate", "--repo-dir", folder)
    return folder / "index.json"


def build_wheel(folder: Path) -> Path:
    """By way of a source archive, so that nothing left over from an earlier build gets in."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        pythons.uv("build", "--python", pythons.find(min(PYTHONS)), "--out-dir", scratch)
        return Path(shutil.copy(next(Path(scratch).glob("*.whl")), folder))


def build_extension(wheel: Path, platform_name: str, python: str, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(scratch)
        source = Path(scratch) / "flotsam"
        shutil.copy(ROOT / "LICENSE", source)
        (source / "wheels").mkdir()
        bundled = [_repacked(each, source / "wheels").name for each in _dependencies(platform_name, python)]
        manifest = source / "blender_manifest.toml"
        added: dict[str, object] = {"platforms": [platform_name], "wheels": [f"./wheels/{name}" for name in bundled]}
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


def _dependencies(platform_name: str, python: str) -> list[Path]:
    """The wheels to bundle, downloaded once."""
    wanted, folder = REQUIREMENTS / f"bundled-{python}.txt", DEV / "wheels" / f"{platform_name}-{python}"
    stamp, recipe = folder / "made-from", repr((wanted.read_text(), PLATFORMS[platform_name]))
    if not (stamp.exists() and stamp.read_text() == recipe):
        shutil.rmtree(folder, ignore_errors=True)
        pip = [pythons.program(pythons.installer(), "python"), "-m", "pip", "download", "--no-deps"]
        target = [f"--python-version={python}", *(f"--platform={tag}" for tag in PLATFORMS[platform_name])]
        run(*pip, "--only-binary=:all:", *target, "--dest", folder, "-r", wanted, quiet=True)
        stamp.write_text(recipe)
    return sorted(folder.glob("*.whl"))


def _repacked(wheel: Path, folder: Path) -> Path:
    """A copy with its `.data/platlib` at the top, where pip would put it. Blender 4.2 and 4.3 leave DLLs in there.

    SciPy's own tests are left out: they are megabytes that nothing imports.
    """
    buried = re.compile(r"^[^/\n]+\.data/platlib/", re.MULTILINE)
    unused = re.compile(r"^scipy/.*/tests/.*\n?", re.MULTILINE)
    with zipfile.ZipFile(wheel) as given:
        if not any(buried.match(name) or unused.match(name) for name in given.namelist()):
            return Path(shutil.copy(wheel, folder))
        with zipfile.ZipFile(folder / wheel.name, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in (each for each in given.namelist() if not (each.endswith("/") or unused.match(each))):
                content = given.read(name)
                if name.endswith("/RECORD"):
                    content = unused.sub("", buried.sub("", content.decode())).encode()
                copy.writestr(buried.sub("", name), content)
    return folder / wheel.name


def _extension_tool(*arguments: object) -> None:
    """Blender's own `--command extension`, which the bpy wheel carries as a script."""
    python = BARE_NEWEST.program()
    script = "site-packages/bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"
    run(python, next(BARE_NEWEST.folder.glob(f"**/{script}")), *arguments, quiet=True)
