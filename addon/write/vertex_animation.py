"""Stores a mesh's motion so that Blender plays it alone: as shape keys, or as a PC2 file."""

import contextlib
import os
import re
import shutil
import struct
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.errors import FlotsamError
from ...core.files import atomic_write
from ..blender.curves import NewAction
from ..stored.records import Recorder
from .writer import Bake

Shapes = Callable[[int], np.ndarray]  # a frame's index -> (n, 3) positions in the object's space
Between = Callable[[int], list[tuple[float, np.ndarray]]]  # and the keys on the way to it, each with its fraction

BYTES_PER_VERTEX = 12
MOST_KEY_BYTES = 4 * 2**30  # an object; Blender holds them twice while it plays, and again for each undo step
MOST_KEYS = 20_000
_USE_PC2 = 'Under Flotsam > Bake, set "Store Surfaces In" to PC2 Files, or shorten the frame range.'


def check_size(scene: Scene, obj: Object, size: int, count: int) -> None:
    gigabytes = f"{size / 2**30:.1f} GB"
    if scene.flotsam.surface_storage == "PC2":
        folder = _pc2_folder(scene, obj)
        if size > shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free:
            raise FlotsamError(f'"{obj.name}" needs {gigabytes} in "{folder}". Free some space, or set PC2 Folder.')
    elif size > MOST_KEY_BYTES:
        raise FlotsamError(f'"{obj.name}" would need {gigabytes} of shape keys, and the limit is 4 GB. {_USE_PC2}')
    elif count > MOST_KEYS:
        raise FlotsamError(f'"{obj.name}" would need {count:,} shape keys, and the limit is {MOST_KEYS:,}. {_USE_PC2}')


def animate_vertices(
    bake: Bake, recorder: Recorder, obj: Object, shapes: Shapes, between: Between = lambda _: []
) -> Iterator[float]:
    """`obj` has a mesh made for this bake. It is the recorder's object, or a helper that the recorder owns."""
    obj.data.attributes["position"].data.foreach_set("vector", _flat(shapes(0)))
    obj.data.update()
    if bake.scene.flotsam.surface_storage == "PC2":  # its samples are evenly spaced
        return _write_pc2(bake, recorder, obj, shapes)
    return _write_shape_keys(bake, recorder, obj, shapes, between)


def _flat(positions: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(positions, np.float32).ravel()


def _write_shape_keys(bake: Bake, recorder: Recorder, obj: Object, shapes: Shapes, between: Between) -> Iterator[float]:
    """Relative keys with 0-1-0 curves: absolute keys would lose their animation in glTF and FBX."""
    obj.shape_key_add(name="Basis", from_mix=False)
    action, timeline = NewAction(f"{recorder.obj.name} Bake", "KEY"), bake.stage.timeline
    recorder.own(action.action)
    spare = min(MOST_KEYS, MOST_KEY_BYTES // (BYTES_PER_VERTEX * len(obj.data.vertices))) - bake.count
    names, places = [], []
    for index in range(bake.count):
        extra = between(index)[: max(spare, 0)] if index else []
        spare -= len(extra)
        for fraction, shape in (*extra, (1, shapes(index))):
            places.append(index - 1 + fraction)
            key = obj.shape_key_add(name=f"Frame {round(timeline.origin + places[-1], 3)}", from_mix=False)
            key.points.foreach_set("co", _flat(shape))
            key.value = 0
            names.append(key.name)
        yield index / bake.count
    frames = timeline.keyed_frame(np.array(places))
    for number, name in enumerate(names):
        # Without their outer zeros, the first and the last key hold before and after the bake.
        near = np.arange(max(number - 1, 0), min(number + 2, len(names)))
        action.add_curve(f'key_blocks["{name}"].value', 0, frames[near], near == number)
        yield 1.0
    action.play_on(obj.data.shape_keys)


def _pc2_folder(scene: Scene, obj: Object) -> Path:
    folder = scene.flotsam.pc2_folder
    if not folder or (folder.startswith("//") and not bpy.data.filepath):
        raise FlotsamError(f'The PC2 file of "{obj.name}" has nowhere to go. Save the .blend file, or set PC2 Folder.')
    return Path(bpy.path.abspath(os.path.expanduser(folder))).absolute()


def _write_pc2(bake: Bake, recorder: Recorder, obj: Object, shapes: Shapes) -> Iterator[float]:
    """Each bake gets a new file and none is ever deleted: an undo step or another .blend file may still play it."""
    label = re.sub(r"[^\w-]+", "_", recorder.obj.name)[:40]
    path = _pc2_folder(bake.scene, recorder.obj) / f"{label}-{uuid.uuid4().hex[:8]}.pc2"
    bake.on_failure.callback(_delete, path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(struct.pack("<12siiffi", b"POINTCACHE2", 1, len(obj.data.vertices), 0.0, 1.0, bake.count))
            for index in range(bake.count):
                file.write(_flat(shapes(index)).astype("<f4").data)
                yield index / bake.count
    except OSError as error:
        raise FlotsamError(f'"{path}" cannot be written: {error.strerror}. Set another PC2 Folder.') from error
    name, kind = "Flotsam Bake", "MESH_CACHE"
    player = recorder.add_modifier(name, kind) if obj == recorder.obj else obj.modifiers.new(name, kind)
    obj.modifiers.move(len(obj.modifiers) - 1, 0)
    timeline = bake.stage.timeline  # it plays the sample frame_scale × frame − frame_start
    player.cache_format, player.frame_start, player.frame_scale = "PC2", timeline.origin, 1 / timeline.stretch
    player.filepath = bpy.path.relpath(str(path)) if bake.scene.flotsam.pc2_folder.startswith("//") else str(path)


def _delete(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
