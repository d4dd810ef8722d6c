"""Fracturing, as a job that can be cancelled. Until its last step the scene is as it was."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Context, Material, Object

from ...core.fracture.cut import Fracture, fracture
from ...core.fracture.settings import MOST_LEVELS
from ..blender.removal import note_new
from ..blender.units import metres_in_a_unit
from ..objects import Cast, is_baked, role_of
from ..properties import fracture_display
from ..read.clock import working
from ..roles.fracture import drop_material, retire_chunks, stand_aside_for_chunks
from ..roles.role import mark, prepare_scene
from ..session import hide_previews, session_of
from ..stored.chunk_edits import seal_chunks
from ..stored.chunks import VERSION
from ..stored.records import Withdrawal
from .material import new_inner_material
from .meshes import chunk_meshes
from .source import Original, read_original

_CUTTING_SHARE = 0.7  # of the progress bar
_OBJECTS_A_STEP = 50


class _Made(NamedTuple):
    original: Original
    cut: Fracture
    material: Material
    chunks: list[Object]  # not yet in any collection


def fracture_steps(
    context: Context, sources: Sequence[Object], options: dict[str, Any], in_background: bool
) -> Generator[tuple[float, str], None, None]:
    """`options` take the place of each object's own settings, and are kept as those."""
    originals, made = _read(context, sources, options), []
    with ExitStack() as on_failure:
        for number, original in enumerate(originals):
            label, cut = f'Cutting "{original.obj.name}"', Future[Fracture]()
            for share in _cut(original, cut, in_background):
                yield (number + _CUTTING_SHARE * share) / len(originals), label
            made.append(_Made(original, cut.result(), _inner_material(original, cut.result(), on_failure), []))
            on_failure.callback(_scrap, made[-1].chunks)
            with closing(_make_objects(made[-1])) as shares:
                for share in shares:
                    yield (number + _CUTTING_SHARE + (1 - _CUTTING_SHARE) * share) / len(originals), label
        on_failure.pop_all()
    with working():
        _commit(context, made)
    session_of(context.scene).invalidate()


def _scrap(chunks: list[Object]) -> None:
    bpy.data.batch_remove([*chunks, *(chunk.data for chunk in chunks)])


def _read(context: Context, sources: Sequence[Object], options: dict[str, Any]) -> list[Original]:
    metres = metres_in_a_unit(context.scene)
    with working(), ExitStack() as rehide:
        session = session_of(context.scene)
        hide_previews(Cast(context.scene))
        session.invalidate()
        for source in sources:
            for obj in (source, source.flotsam.fracture.points_object, source.flotsam.fracture.focus_object):
                if obj and obj.hide_viewport and not obj.library:  # Blender does not evaluate a disabled object
                    obj.hide_viewport = False
                    rehide.callback(setattr, obj, "hide_viewport", True)
        # A baked source has only its bounds for a mesh.
        rehide.callback(Withdrawal([source for source in sources if is_baked(source)]).put_back)
        depsgraph = context.evaluated_depsgraph_get()
        return [read_original(source, depsgraph, metres, options) for source in sources]


def _cut(original: Original, result: Future[Fracture], in_background: bool) -> Generator[float, None, None]:
    """In the background it runs on a thread of its own, which touches nothing of Blender's."""
    if not in_background:
        result.set_result(fracture(original.source, original.settings))
        return
    done, cancelled = [0.0], threading.Event()

    def note(share: float) -> None:
        done[0] = share
        if cancelled.is_set():
            raise CancelledError

    def run() -> None:
        try:
            result.set_result(fracture(original.source, original.settings, note))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="flotsam fracture", daemon=True).start()
    try:
        while not wait([result], 0.02).done:
            yield done[0]
    finally:
        cancelled.set()


def _inner_material(original: Original, cut: Fracture, on_failure: ExitStack) -> Material:
    settings, stored = original.settings, original.obj.flotsam.fracture
    if stored.inner_material:
        return stored.inner_material
    grain = None
    if settings.pattern == "SPLINTERS":
        grain = int(np.ptp(cut.chunks.points, axis=0).argmax()) if settings.grain is None else settings.grain
    outer = original.materials[np.bincount(original.slots).argmax()]
    size = float(cut.masses.volumes.mean() ** (1 / 3))
    material = new_inner_material(f"{original.obj.name} Inside", outer, size, original.metres, grain)
    on_failure.callback(bpy.data.materials.remove, material)
    return material


def _make_objects(made: _Made) -> Generator[float, None, None]:
    original, cut, source = made.original, made.cut, made.original.obj
    places = cut.masses.centres / original.metres @ np.array(original.turn).T + np.array(original.matrix.translation)
    lineages = np.full((len(places), MOST_LEVELS), -1)
    lineages[:, : cut.ancestors.shape[1]] = cut.ancestors[:, ::-1]
    rotation, to_parent = original.turn.to_euler(), original.matrix.inverted()
    with closing(chunk_meshes(original, cut, made.material, _stem(source))) as meshes:
        for number, (mesh, place, lineage) in enumerate(zip(meshes, places.tolist(), lineages.tolist(), strict=True)):
            chunk = note_new(bpy.data.objects.new(_name(source, number), mesh))
            made.chunks.append(chunk)
            chunk.parent, chunk.location, chunk.rotation_euler = source, place, rotation
            chunk.matrix_parent_inverse = to_parent
            chunk.flotsam.chunk.lineage = lineage
            if number % _OBJECTS_A_STEP == 0:
                yield number / len(places)


def _stem(source: Object) -> str:
    return source.name.encode()[:48].decode(errors="ignore") + " Chunk"  # Blender 4 allows 63 bytes


def _name(source: Object, number: int) -> str:
    return f"{_stem(source)} {number:05}"


def _commit(context: Context, made: list[_Made]) -> None:
    families = [obj.flotsam.fracture.family for obj in bpy.data.objects if role_of(obj) == "FRACTURE"]
    for original, cut, material, chunks in made:
        source, settings = original.obj, original.obj.flotsam.fracture
        if role_of(source) == "FRACTURE":
            _retire(source, chunks)
        else:
            mark(source, "FRACTURE")
            stand_aside_for_chunks(source)
            settings.family = 0
        if len(made) > 1:
            settings.family = max(families, default=0) + 1
        for name in ("chunks", "levels", "pattern", "seed"):
            setattr(settings, name, getattr(original.settings, name))
        settings.version, settings.report = VERSION, "; ".join(cut.repairs)
        settings.source_triangles, settings.inner_slot = len(original.slots), len(original.materials)
        if settings.inner_material != material:
            settings.inner_material = material
        for chunk in chunks:
            mark(chunk, "CHUNK", source)
        seal_chunks(chunks)
        _link(context, source, chunks)
        if settings.explode:
            fracture_display.refresh(source)
        if settings.colour_level:
            fracture_display.colour(source)
    prepare_scene(context.scene)
    fracture_display.hide_parent_lines(context)


def _retire(source: Object, successors: list[Object]) -> None:
    retire_chunks(source)
    drop_material(source, "image_material")  # it was baked for the old faces
    for number, chunk in enumerate(successors):
        chunk.name = _name(source, number)


def _link(context: Context, source: Object, chunks: list[Object]) -> None:
    settings, scene = source.flotsam.fracture, context.scene
    collection, in_scene = settings.collection, {scene.collection, *scene.collection.children_recursive}
    is_new = collection not in in_scene or len(collection.objects) > 0  # a duplicated source points at its original's
    if is_new:
        collection = settings.collection = bpy.data.collections.new(f"{_stem(source)}s")
    link = collection.objects.link
    for chunk in chunks:
        link(chunk)
    if is_new:
        homes = (each for each in source.users_collection if each in in_scene and not each.library)
        next(homes, scene.collection).children.link(collection)
