"""The virtual environments in .dev/, each made on first use and again when its requirements change."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from . import pythons, system
from .shell import DEV, REQUIREMENTS, ROOT, run, say


@dataclass(frozen=True)
class Environment:
    name: str
    python: str
    requirements: tuple[str, ...]  # files in devtools/requirements
    with_checkout: bool = True  # whether `import flotsam` and the `flotsam` command are this checkout

    @property
    def folder(self) -> Path:
        return DEV / self.name

    def program(self, name: str = "python") -> Path:
        """The path of one of its programs. Sets the environment up if need be."""
        self._prepare_system()
        stamp, recipe = self.folder / "made-from", self._recipe()
        if not (stamp.exists() and stamp.read_text() == recipe and self._path_of("python").exists()):
            say(f"Setting up .dev/{self.name}")
            self.create(self.folder)
            stamp.write_text(recipe)
        return self._path_of(name)

    def run(
        self, *arguments: object, quiet: bool = False, cwd: Path = ROOT, more: Mapping[str, object] | None = None
    ) -> str:
        """Runs its Python, with more environment variables if any are given."""
        settings = {name: str(value) for name, value in (more or {}).items()}
        return run(self.program(), *arguments, quiet=quiet, cwd=cwd, more=settings)

    def create(self, folder: Path, *more: object) -> None:
        """Makes a new copy of it in the folder, with more packages if any are given."""
        pythons.uv("venv", "--clear", "--no-project", "--python", pythons.find(self.python), folder)
        wanted = self._wanted()
        if self.with_checkout:  # as pip does; where Python may not write it, each start would compile numba and scipy
            wanted += ["--editable", ".", "--compile-bytecode"]
        pythons.uv("pip", "install", "--python", pythons.program(folder, "python"), *wanted, *more)

    def _wanted(self) -> list[str]:
        listed = [f"--requirement={self._relative(name)}" for name in self.requirements]
        return [*listed, f"--constraint={self._relative('constraints')}"]

    def _path_of(self, name: str) -> Path:
        return pythons.program(self.folder, name)

    def _prepare_system(self) -> None:
        if any(each.startswith("bpy") for each in self.requirements):
            system.require_libraries()

    def _recipe(self) -> str:
        files = [REQUIREMENTS / f"{name}.txt" for name in (*self.requirements, "constraints")]
        files += [ROOT / "pyproject.toml"] if self.with_checkout else []
        return hashlib.sha256(repr((self, ROOT, [file.read_bytes() for file in files])).encode()).hexdigest()

    @staticmethod
    def _relative(name: str) -> Path:
        return (REQUIREMENTS / f"{name}.txt").relative_to(ROOT)  # uv splits some of its options at spaces


LINT = Environment("lint", "3.11", ("lint",), with_checkout=False)
OLDEST = Environment("bpy-4.2", "3.11", ("bpy-4.2", "bundled-3.11", "tests"))
PREVIOUS = Environment("bpy-4.5", "3.11", ("bpy-4.5", "bundled-3.11", "tests"))
NEWEST = Environment("bpy-5.2", "3.13", ("bpy-5.2", "bundled-3.13", "tests", "extras"))
LATEST = Environment("bpy-5.3", "3.13", ("bpy-5.3", "bundled-3.13", "tests"))
# Blender as an artist has it: no numba, and no Flotsam until the zip is installed.
BARE_OLDEST = Environment("bare-4.2", "3.11", ("bpy-4.2",), with_checkout=False)
BARE_NEWEST = Environment("bare-5.2", "3.13", ("bpy-5.2",), with_checkout=False)
