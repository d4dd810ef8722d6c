"""Fracturing, as a job that can be cancelled. Until its last step the scene is as it was."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Context, Material, Mesh, Object
from mathutils import Matrix

from ...core.fracture.cut import Fracture, fracture
from ...core.fracture.settings import MOST_LEVELS
from ..blender.digests import NAME
from ..blender.removal import note_new
from ..blender.units import metres_in_a_unit
from ..objects import Cast, is_baked, is_deleted, role_of
from ..properties import fracture_display
from ..read.clock import working
from ..read.mesh import transformed
from ..roles.fracture import drop_material, retire_chunks, stand_aside_for_chunks
from ..roles.role import prepare_scene, store_role
from ..session import hide_previews, session_of
from ..stored.chunk_edits import seal_chunks
from ..stored.chunks import UNPACKED_VERSION, VERSION
from ..stored.records import Withdrawal
from ..stored.seals import SEAL, changed_parts
from .material import new_inner_material
from .meshes import Chunked, chunk_meshes, chunked_cut, chunked_mesh, packed_mesh
from .source import Original, read_original, with_carvers

_CUTTING_FRACTION = 0.7  # of the progress bar
_MESH_FRACTION = 0.8  # of the rest
_OBJECTS_A_STEP = 50
_NAMING_RUN = 1024


class _Made(NamedTuple):
    original: Original
    cut: Fracture
    material: Material
    chunks: list[Object]  # not yet in any collection


def fracture_steps(
    context: Context,
    sources: Sequence[Object],
    options: dict[str, Any],
    in_background: bool,
    keeps_families: bool = False,
) -> Generator[tuple[float, str], None, None]:
    """`options` take the place of each object's own settings, and are kept as those."""
    is_family = len(sources) > 1 and not keeps_families
    originals, made = _read(context, sources, options, is_family), []
    with ExitStack() as on_failure:
        for number, original in enumerate(originals):
            label, cut = f'Cutting "{original.obj.name}"', Future[Fracture]()
            for fraction in _cut(original, cut, in_background):
                yield (number + _CUTTING_FRACTION * fraction) / len(originals), label
            made.append(_Made(original, cut.result(), _inner_material(original, cut.result(), on_failure), []))
            on_failure.callback(_scrap, made[-1].chunks)
            with closing(_make_cut_objects(made[-1])) as fractions:
                for fraction in fractions:
                    yield (number + _CUTTING_FRACTION + (1 - _CUTTING_FRACTION) * fraction) / len(originals), label
        on_failure.pop_all()
    with working():
        _commit(context, made, is_family)
    session_of(context.scene).invalidate()


def _scrap(chunks: list[Object]) -> None:
    bpy.data.batch_remove([*chunks, *(chunk.data for chunk in chunks)])


def _read(context: Context, sources: Sequence[Object], options: dict[str, Any], is_family: bool) -> list[Original]:
    metres = metres_in_a_unit(context.scene)
    with working(), ExitStack() as rehide:
        session = session_of(context.scene)
        hide_previews(Cast(context.scene))
        session.invalidate()
        families = {source.flotsam.fracture.family for source in sources if role_of(source) == "FRACTURE"} - {0}
        others = [obj for obj in Cast(context.scene).by_role["FRACTURE"] if obj.flotsam.fracture.family in families]
        everyone = list(sources if is_family else dict.fromkeys([*sources, *filter(_is_present, others)]))
        for source in everyone:
            for obj in (source, source.flotsam.fracture.points_object, source.flotsam.fracture.focus_object):
                if obj and obj.hide_viewport and not obj.library:  # Blender does not evaluate a disabled object
                    obj.hide_viewport = False
                    rehide.callback(setattr, obj, "hide_viewport", True)
        # A baked source has only its bounds for a mesh.
        rehide.callback(Withdrawal([source for source in everyone if is_baked(source)]).put_back)
        depsgraph = context.evaluated_depsgraph_get()
        family = [read_original(source, depsgraph, metres, options) for source in everyone]
        names = [is_family or each.obj.flotsam.fracture.family for each in family]
        kin = {name: [each for each, own in zip(family, names, strict=True) if name and own == name] for name in names}
        return [with_carvers(each, kin[name]) for each, name in zip(family[: len(sources)], names, strict=False)]


def _is_present(source: Object) -> bool:
    return not is_deleted(source) and source.name in bpy.context.view_layer.objects


def _cut(original: Original, result: Future[Fracture], in_background: bool) -> Generator[float, None, None]:
    """In the background it runs on a thread of its own, which touches nothing of Blender's."""
    if not in_background:
        result.set_result(fracture(original.source, original.settings))
        return
    done, cancelled = [0.0], threading.Event()

    def note(fraction: float) -> None:
        done[0] = fraction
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


def _make_cut_objects(made: _Made) -> Generator[float, None, None]:
    original, source = made.original, made.original.obj
    frame = Matrix.LocRotScale(original.matrix.translation, original.rotation, None)
    chunked, to_parent = chunked_cut(original, made.cut, made.material), original.matrix.inverted()
    if source.flotsam.fracture.packed:
        made.chunks.append(
            packed := bpy.data.objects.new(f"{_stem(source)}s", packed_mesh(chunked, f"{_stem(source)}s"))
        )
        packed.parent, packed.matrix_basis, packed.flotsam.chunk.is_packed = source, frame, True
        packed.matrix_parent_inverse = to_parent
    else:
        yield from _make_objects(source, chunked, frame, to_parent, made.chunks)


def _make_objects(
    source: Object, chunked: Chunked, frame: Matrix, to_parent: Matrix, chunks: list[Object]
) -> Generator[float, None, None]:
    """`frame` is the basis that a packed object would have."""
    places, lineages = transformed(chunked.centres, np.array(frame)), np.full((len(chunked.centres), MOST_LEVELS), -1)
    lineages[:, : chunked.lineages.shape[1]] = chunked.lineages
    rotation, scale = frame.to_euler(), frame.to_scale()
    is_scaled = not np.allclose(scale, 1)
    stem, rows, meshes = _stem(source), _quickest_order(len(places)), list[Mesh]()
    with ExitStack() as on_failure:
        on_failure.callback(lambda: bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users]))
        for mesh in on_failure.enter_context(closing(chunk_meshes(chunked, stem))):
            meshes.append(mesh)
            if len(meshes) % _OBJECTS_A_STEP == 1:
                yield _MESH_FRACTION * len(meshes) / len(rows)
        for row, place, lineage in zip(rows, places[rows].tolist(), lineages[rows].tolist(), strict=True):
            chunks.append(chunk := note_new(bpy.data.objects.new(_name(stem, lineage[0]), meshes[row])))
            chunk.parent, chunk.location, chunk.rotation_euler = source, place, rotation
            chunk.matrix_parent_inverse, chunk.flotsam.chunk.lineage = to_parent, lineage
            if is_scaled:
                chunk.scale = scale
            if len(chunks) % _OBJECTS_A_STEP == 1:
                yield _MESH_FRACTION + (1 - _MESH_FRACTION) * len(chunks) / len(rows)
        on_failure.pop_all()
    chunks[:] = [chunks[made] for made in np.argsort(rows)]


def _quickest_order(count: int) -> list[int]:
    """Backwards, in runs.

    Blender keeps its objects sorted by name. For a new one it walks back from the end in blocks of 512, and then
    compares names forwards, so the last name is the slowest to add.
    """
    return sorted(range(count), key=lambda row: (row // _NAMING_RUN, -row))


def unpack_steps(context: Context, source: Object, packed: Object) -> Generator[tuple[float, str], None, None]:
    """Makes an object of each chunk, as it is. The packed one is kept if it has been edited."""
    with working():
        hide_previews(Cast(context.scene))
    session_of(context.scene).invalidate()
    chunks: list[Object] = []
    with ExitStack() as on_failure:
        on_failure.callback(_scrap, chunks)
        frames = packed.matrix_basis.copy(), packed.matrix_parent_inverse.copy()
        with closing(_make_objects(source, chunked_mesh(packed), *frames, chunks)) as fractions:
            for fraction in fractions:
                yield fraction, f'Unpacking "{source.name}"'
        on_failure.pop_all()
    with working():
        for chunk in chunks if changed_parts(packed.data) - {NAME} else ():
            del chunk.data[SEAL]  # or the artist's edits would pass for a plain cut
        retire_chunks(source)
        source.flotsam.fracture.packed = False
        _adopt(context, source, chunks)
    session_of(context.scene).invalidate()


def _stem(source: Object) -> str:
    return source.name.encode()[:48].decode(errors="ignore") + " Chunk"  # Blender 4 allows 63 bytes


def _name(stem: str, number: int) -> str:
    return f"{stem} {number:05}"


def _commit(context: Context, made: list[_Made], is_family: bool) -> None:
    families = [obj.flotsam.fracture.family for obj in bpy.data.objects if role_of(obj) == "FRACTURE"]
    for original, cut, material, chunks in made:
        source, settings = original.obj, original.obj.flotsam.fracture
        if role_of(source) == "FRACTURE":
            _retire(source, chunks)
        else:
            store_role(source, "FRACTURE")
            stand_aside_for_chunks(source)
            settings.family = 0
        if is_family:
            settings.family = max(families, default=0) + 1
        for name in ("chunks", "levels", "pattern", "seed"):
            setattr(settings, name, getattr(original.settings, name))
        settings.report = "; ".join(cut.repairs)
        settings.source_triangles, settings.inner_slot = len(original.slots), len(original.materials)
        if settings.inner_material != material:
            settings.inner_material = material
        _adopt(context, source, chunks)
    prepare_scene(context.scene)


def _adopt(context: Context, source: Object, chunks: list[Object]) -> None:
    settings = source.flotsam.fracture
    settings.version = VERSION if chunks[0].flotsam.chunk.is_packed else UNPACKED_VERSION
    for chunk in chunks:
        store_role(chunk, "CHUNK", source)
    seal_chunks(chunks)
    _link(context, source, chunks)
    if settings.explode:
        fracture_display.refresh(source)
    if settings.colour_level:
        fracture_display.colour(source)
    fracture_display.hide_parent_lines(context)


def _retire(source: Object, successors: list[Object]) -> None:
    retire_chunks(source)
    drop_material(source, "image_material")  # it was baked for the old faces
    stem = _stem(source)
    for row in _quickest_order(len(successors)):
        successors[row].name = f"{stem}s" if successors[row].flotsam.chunk.is_packed else _name(stem, row)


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
