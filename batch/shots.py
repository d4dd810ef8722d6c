"""What is asked of one process, and what it answers. Both travel as JSON."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

EXPORT_SUFFIXES = {"alembic": ".abc", "usd": ".usdc", "gltf": ".glb", "fbx": ".fbx", "events": ".events.json"}


class UsageError(Exception):
    """A wrong call. Nothing has been done, and the exit status is 2."""


class Override(NamedTuple):
    """A setting to change before baking. The value is still text: its type is known only inside Blender."""

    owner: str | None  # an object's name; by default all that the setting concerns
    group: str  # "cloth", "body", "field", "scene" and so on
    name: str
    value: str

    def __str__(self) -> str:
        return f"{f'{self.owner}:' if self.owner else ''}{self.group}.{self.name}={self.value}"


@dataclass(frozen=True)
class Shot:
    source: Path
    output: Path | None  # None: only check it
    name: str  # for people: the source's name, and what was varied
    scene: str | None = None
    objects: tuple[str, ...] = ()
    frames: tuple[int, int] | None = None
    overrides: tuple[Override, ...] = ()
    storage: str | None = None  # by default the scene's own choice
    exports: tuple[str, ...] = ()
    contact_sheet: bool = False
    allow_scripts: bool = False

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"source": str(self.source), "output": self.output and str(self.output)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Shot:
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
        }
        for name in ("source", "output"):
            fields[name] = stored[name] and Path(stored[name])
        fields["overrides"] = tuple(Override(*each) for each in stored["overrides"])
        return cls(**fields)


@dataclass(frozen=True)
class Means:
    """How shots are run. None of it changes a result."""

    blender: str | None = None  # an executable that has the extension; by default the bpy module
    threads: int | None = None
    time_limit: float | None = None  # s for each shot
    cache_memory: int | None = None  # MB
    checkpoint_seconds: float = 30.0
    force: bool = False


@dataclass
class Result:
    outcome: Literal["baked", "skipped", "checked", "failed"]
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # all that was written
    objects: list[str] = field(default_factory=list)
    frames: list[int] | None = None  # the first and the last
    estimated_bytes: int | None = None
    resumed_from: int | None = None  # the frame of the checkpoint
    blender: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)  # in each stage, and in total
    log: str | None = None  # the last that a process printed before it crashed


class MachineFault(Result):
    """A failure that is not the shot's: another machine may well bake it."""


class Busy(Result):
    """Another command holds its output."""


class Progress(NamedTuple):
    stage: str
    done: int = 0
    total: int = 0
