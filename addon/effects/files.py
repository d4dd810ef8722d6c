"""Exports a baked scene's events and navigation surface."""

import json
from pathlib import Path

from bpy.types import Scene

from ...core.effects.export import event_document
from ...core.errors import FlotsamError
from ...core.files import atomic_write
from ..objects import Cast, is_baked
from ..read.timeline import timeline_of
from .log import baked_events
from .surface import baked_surface, surface_seconds


def export_events(scene: Scene, path: Path) -> int:
    """Returns their count."""
    if not any(map(is_baked, Cast(scene).solids())):
        raise FlotsamError(f'The scene "{scene.name}" has no baked solids to take events from. Bake it first.')
    events, frames, names = baked_events(scene)
    fps = scene.render.fps / scene.render.fps_base
    document = event_document(events, frames, names, scene.flotsam.start_frame, fps, baked_surface(scene))
    _write(path, json.dumps(document, ensure_ascii=False, allow_nan=False))
    return len(events.time)


def export_navigation(scene: Scene, path: Path, position: float) -> None:
    """As it is that many frames after time zero, in metres and with Y up, as OBJ files are."""
    surface = baked_surface(scene)
    if surface is None:
        raise FlotsamError(
            f'The scene "{scene.name}" has no navigation surface. Tick Navigation under Effects, and bake.'
        )
    vertices, quads = surface.mesh(surface_seconds(scene, timeline_of(scene).keyed_frame(max(position, 0))))
    lines = [f"v {x:.4f} {z:.4f} {-y:.4f}" for x, y, z in vertices.tolist()]
    _write(path, "\n".join(["o Navigation", *lines, *("f {} {} {} {}".format(*quad) for quad in (quads + 1).tolist())]))


def _write(path: Path, text: str) -> None:
    try:
        with atomic_write(path) as file:
            file.write(f"{text}\n".encode())
    except OSError as error:
        raise FlotsamError(f'"{path}" cannot be written ({error.strerror}). Choose another place.') from error
