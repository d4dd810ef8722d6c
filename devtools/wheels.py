"""The libraries that the zips bundle."""

from __future__ import annotations

import re
import shutil
import tempfile
import zipfile
from pathlib import Path

from . import pythons
from .shell import DEV, REQUIREMENTS, run

# Blender's name for each platform, and the wheel tags that run wherever Blender does.
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_12_0_arm64",),
}

# Each matches a file's name, and its line in a wheel's RECORD.
_BURIED = re.compile(r"^[^/\n]+\.data/platlib/", re.MULTILINE)
_TESTS = re.compile(r"^(scipy/.*|numba/cuda)/tests/.*\n?", re.MULTILINE)
_LARGEST = "llvmlite/binding/libllvmlite.so"  # LZMA makes it 17 MB smaller, which keeps Linux's zips under 120 MB


def bundled(platform_name: str, python: str) -> list[Path]:
    """Downloaded and repacked once."""
    wanted, folder = REQUIREMENTS / f"bundled-{python}.txt", DEV / "wheels" / f"{platform_name}-{python}"
    stamp, recipe = folder / "made-from", repr((wanted.read_text(), Path(__file__).read_text()))
    if not (stamp.exists() and stamp.read_text() == recipe):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        pip = [pythons.program(pythons.installer(), "python"), "-m", "pip", "download", "--no-deps"]
        target = [f"--python-version={python}", *(f"--platform={tag}" for tag in PLATFORMS[platform_name])]
        with tempfile.TemporaryDirectory() as scratch:
            run(*pip, "--only-binary=:all:", *target, "--dest", scratch, "-r", wanted, quiet=True)
            for wheel in Path(scratch).iterdir():
                _repack(wheel, folder / wheel.name)
        stamp.write_text(recipe)
    return sorted(folder.glob("*.whl"))


def _repack(wheel: Path, made: Path) -> None:
    """Moves `.data/platlib` to the top, where pip would put it. Blender 4.2 and 4.3 leave DLLs in there.

    Only tests are left out, since other extensions may come to use this copy.
    """
    with zipfile.ZipFile(wheel) as given:
        names = [name for name in given.namelist() if not (name.endswith("/") or _TESTS.match(name))]
        if _LARGEST in names:
            names.remove(_LARGEST)
            shutil.copy(_squeezed(given), made)
        with zipfile.ZipFile(made, "a", zipfile.ZIP_DEFLATED) as copy:
            for name in names:
                content = given.read(name)
                if name.endswith("/RECORD"):
                    content = _TESTS.sub("", _BURIED.sub("", content.decode())).encode()
                copy.writestr(_BURIED.sub("", name), content)


def _squeezed(wheel: zipfile.ZipFile) -> Path:
    """An archive of the largest file alone. It takes over a minute, and the wheel for each Python holds the same."""
    archive = DEV / "wheels" / f"lzma-{wheel.getinfo(_LARGEST).CRC:08x}.zip"
    if not archive.exists():
        with zipfile.ZipFile(archive.with_suffix(".draft"), "w", zipfile.ZIP_LZMA) as draft:
            draft.writestr(_LARGEST, wheel.read(_LARGEST))
        archive.with_suffix(".draft").replace(archive)
    return archive
