"""Renders some frames of a scene side by side into one picture, to judge a shot at a glance."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..blender.versions import still_image_settings

_GAP = 2  # pixels between tiles
_GAP_COLOUR = (0.1, 0.1, 0.1, 1.0)
_VIEW = Vector((0.55, -0.75, 0.37))  # from the subject to the camera, when the scene has none


def spread_frames(scene: bpy.types.Scene, count: int = 6) -> list[int]:
    """Up to `count` frames, evenly spaced from the scene's first to its last."""
    return sorted({round(frame) for frame in np.linspace(scene.frame_start, scene.frame_end, count).tolist()})


def render_tiles(
    scene: bpy.types.Scene, frames: Sequence[int], width: int = 400, samples: int | None = None
) -> list[np.ndarray]:
    """Each frame as (height, width, RGBA), top row first. Workbench draws them; Cycles does if `samples` is given.

    The scene is left as it was.
    """
    with ExitStack() as undo:
        file = Path(undo.enter_context(tempfile.TemporaryDirectory())) / "tile.png"
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        for owner, values in _draft_settings(scene, file, width, samples):
            undo.enter_context(_changed(owner, values))
        if scene.camera is None:
            undo.enter_context(_temporary_camera(scene, frames))
        tiles = []
        for frame in frames:
            scene.frame_set(frame)
            bpy.ops.render.render(write_still=True, scene=scene.name)
            tiles.append(_read_picture(file))
        return tiles


def save_sheet(tiles: Sequence[np.ndarray], path: Path, columns: int = 3) -> None:
    """Lays tiles of one size out in rows, and writes them as a PNG."""
    columns = min(columns, len(tiles))
    tall, wide = tiles[0].shape[:2]
    rows = math.ceil(len(tiles) / columns)
    sheet = np.full((rows * (tall + _GAP) - _GAP, columns * (wide + _GAP) - _GAP, 4), _GAP_COLOUR, np.float32)
    for index, tile in enumerate(tiles):
        top, left = index // columns * (tall + _GAP), index % columns * (wide + _GAP)
        sheet[top : top + tall, left : left + wide] = tile
    image: Any = bpy.data.images.new("Contact Sheet", sheet.shape[1], sheet.shape[0])
    try:
        image.pixels.foreach_set(sheet[::-1].ravel())
        image.file_format = "PNG"
        image.save(filepath=str(path.absolute()))
    finally:
        bpy.data.images.remove(image)


def _draft_settings(scene: Any, file: Path, width: int, samples: int | None) -> Iterator[tuple[Any, dict[str, Any]]]:
    render = scene.render
    stamps = [each.identifier for each in render.bl_rna.properties if each.identifier.startswith("use_stamp")]
    switched_off = ["use_border", "use_compositing", "use_sequencer", "use_multiview", "film_transparent", *stamps]
    yield render, dict.fromkeys(switched_off, False)
    height = max(4, round(width * render.resolution_y / render.resolution_x))
    yield render, {"resolution_x": width, "resolution_y": height, "resolution_percentage": 100, "filepath": str(file)}
    yield render.image_settings, still_image_settings()
    yield render.image_settings, {"file_format": "PNG", "color_mode": "RGB", "color_depth": "8"}
    if samples:
        yield render, {"engine": "CYCLES"}
        yield scene.cycles, {"samples": samples, "device": "CPU"}
        return
    yield render, {"engine": "BLENDER_WORKBENCH", "use_stamp": True, "use_stamp_frame": True, "stamp_font_size": 11}
    yield scene.view_settings, {"view_transform": "Standard", "look": "None", "exposure": 0.6}
    yield scene.display, {"render_aa": "FXAA"}
    yield scene.display.shading, {"light": "STUDIO", "color_type": "MATERIAL", "show_shadows": False}
    yield scene.display.shading, {"show_cavity": True, "cavity_type": "SCREEN", "show_object_outline": True}


@contextmanager
def _changed(owner: Any, values: dict[str, Any]) -> Iterator[None]:
    # All are read first and restored in order, since one setting can reset another: a file format its depths.
    before = {name: getattr(owner, name) for name in values}
    try:
        for name, value in values.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(owner, name, value)


@contextmanager
def _temporary_camera(scene: bpy.types.Scene, frames: Sequence[int]) -> Iterator[None]:
    centre, radius = _subject(scene, frames)
    lens = bpy.data.cameras.new("Contact Sheet")
    camera = bpy.data.objects.new("Contact Sheet", lens)
    aspect = scene.render.resolution_y / scene.render.resolution_x
    distance = radius / math.sin(math.atan(math.tan(lens.angle / 2) * min(aspect, 1 / aspect)))
    lens.clip_start, lens.clip_end = distance / 1000, distance * 100
    camera.location = centre + _VIEW.normalized() * distance
    camera.rotation_euler = _VIEW.to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(camera)
    scene.camera = camera
    try:
        yield
    finally:
        bpy.data.objects.remove(camera)
        bpy.data.cameras.remove(lens)


def _subject(scene: bpy.types.Scene, frames: Sequence[int]) -> tuple[Vector, float]:
    """A sphere around the meshes that move, or around all of them if none does. So a wide floor is not the subject."""
    meshes = [obj for obj in scene.view_layers[0].objects if obj.type == "MESH" and not obj.hide_render]
    if not meshes:
        return Vector(), 1.0
    boxes = []
    for frame in frames:
        scene.frame_set(frame)
        shown = [obj.evaluated_get(scene.view_layers[0].depsgraph) for obj in meshes]
        boxes.append([[obj.matrix_world @ Vector(corner) for corner in obj.bound_box] for obj in shown])
    corners = np.array(boxes)  # (frame, object, corner, axis)
    moving = np.ptp(corners, axis=0).any(axis=(1, 2))
    points = (corners[:, moving] if moving.any() else corners).reshape(-1, 3)
    low, high = points.min(axis=0), points.max(axis=0)
    return Vector((low + high) / 2), max(float(np.linalg.norm(high - low)) / 2, 1e-3)


def _read_picture(file: Path) -> np.ndarray:
    image: Any = bpy.data.images.load(str(file))
    try:
        pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        return pixels[::-1]
    finally:
        bpy.data.images.remove(image)
