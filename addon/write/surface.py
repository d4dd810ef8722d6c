"""Previews and bakes cloth and water: meshes whose vertices move."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...core.errors import FlotsamError
from ..blender.datablocks import delete_unused
from ..blender.nodes import Graph
from ..read.surface import Surface
from ..stored.kept_looks import note_looks
from ..stored.preview_modifier import attribute_types, carrier_object, find_preview, set_showing, use_world_space
from ..stored.records import Recorder
from .vertex_animation import BYTES_PER_VERTEX, animate_vertices, check_size
from .writer import Bake, Blend, Moment

_IDENTITY = np.eye(4)
_VERTICES_AN_OBJECT = 10  # that can be written one by one in the time that Blender spends on an object of the file


@dataclass(frozen=True)
class SurfaceOutput:
    """Where in a domain's output a surface finds its motion."""

    surface: Surface
    positions: str  # the name of (vertex_count, 3) float32 world positions in metres
    vertex_count: int
    attributes: Mapping[str, str] = field(default_factory=dict)  # attribute -> the name of its values
    reshape: Callable[[Mesh], None] | None = None  # edits a copy of the source, if the output has another topology
    crossfade: Callable[[Bake], Blend] | None = None  # makes the blend of positions for a bake that loops
    between: tuple[str, str] | None = None  # the names of keys since the last frame: their fractions and positions

    def keys_before(self, frame: Mapping[str, np.ndarray]) -> list[tuple[float, np.ndarray]]:
        if not self.between or (fractions := frame.get(self.between[0])) is None:
            return []
        return list(zip(fractions.tolist(), frame[self.between[1]], strict=True))


def hide_surfaces(objects: Sequence[Object]) -> None:
    for obj in objects:
        if not obj.library and (modifier := find_preview(obj)):
            set_showing(modifier, False)


class SurfaceWriter:
    def __init__(self, domain: str, outputs: Sequence[SurfaceOutput]) -> None:
        self._domain, self._outputs = domain, outputs
        self._carriers = [_prepare_carrier(output) for output in outputs]
        self._names = [(output.positions, *output.attributes.values()) for output in outputs]
        self._shown: list[tuple[list[np.ndarray], np.ndarray] | None] = [None] * len(outputs)  # values, and matrix
        self._object_count = len(bpy.data.objects)

    def show(self, moment: Moment) -> None:
        """Frames share the arrays of what sleeps, so those that are shown already are not written again."""
        for number, (output, shown) in enumerate(zip(self._outputs, self._shown, strict=True)):
            surface, arrays = output.surface, [moment.blend(self._domain, name) for name in self._names[number]]
            if moment.fraction and (keys := output.keys_before(moment.after[self._domain])):
                ends = (frame[self._domain][output.positions] for frame in (moment.before, moment.after))
                arrays[0] = _blend_through([(0.0, next(ends)), *keys, (1.0, next(ends))], moment.fraction)
            is_unchanged = shown is not None and all(map(operator.is_, arrays, shown[0]))
            if is_unchanged and not surface.is_animated:
                continue
            # A simulated parent has not been evaluated at this frame yet, so there the modifier applies the matrix.
            if surface.carrier:
                own_space = np.diag([surface.stage.metres] * 3 + [1])
            else:
                own_space = (
                    shown[1]
                    if shown and not surface.is_animated
                    else surface.stage.matrix(surface.obj, moment.depsgraph)
                )
            if shown and is_unchanged and np.array_equal(own_space, shown[1]):
                continue
            self._shown[number], mesh = (arrays, own_space), self._carriers[number].data
            local = _to_local(surface.obj, arrays[0], own_space)
            if not output.attributes and len(local) < _VERTICES_AN_OBJECT * self._object_count:
                _write_by_vertex(mesh, local)
            else:
                write_at_once(mesh, local, dict(zip(output.attributes, arrays[1:], strict=True)))
            set_showing(find_preview(surface.obj), True)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        total = 0
        for output in self._in_scope(owners):
            kinds = attribute_types(find_preview(output.surface.obj))
            extra = sum(4 if kinds[attribute] == "FLOAT" else BYTES_PER_VERTEX for attribute in output.attributes)
            size = output.vertex_count * count * (BYTES_PER_VERTEX + extra)
            check_size(output.surface.stage.scene, output.surface.obj, size, count)
            total += size
        return total

    def bake(self, bake: Bake) -> Iterator[float]:
        outputs = self._in_scope(bake.owners)
        if not outputs:
            return
        matrices = np.empty((bake.count, len(outputs), 4, 4))
        for _ in bake.track([output.surface.obj for output in outputs], matrices):
            yield 0.0
        bake.clock.at(0)
        # All copies come first: one surface's modifiers may look at another.
        meshes = [bake.recorder(each.surface.obj).own(_shaped_copy(each, bake.clock.refreshed)) for each in outputs]
        for number, (output, mesh) in enumerate(zip(outputs, meshes, strict=True)):
            for fraction in self._bake_one(bake, output, mesh, matrices[:, number]):
                yield (number + fraction) / len(outputs)

    def _in_scope(self, owners: set[Object]) -> list[SurfaceOutput]:
        return [output for output in self._outputs if output.surface.obj in owners]

    def _bake_one(self, bake: Bake, output: SurfaceOutput, mesh: Mesh, matrices: np.ndarray) -> Iterator[float]:
        obj = output.surface.obj
        recorder = bake.recorder(obj)
        mesh.name = f"{obj.name} Bake"
        swap_in(recorder, output.surface, mesh)

        blend = output.crossfade(bake) if output.crossfade and bake.clock.loop else None

        def shapes(index: int) -> np.ndarray:
            return _to_local(obj, bake.looped(index, self._domain, output.positions, blend), matrices[index])

        def between(index: int) -> list[tuple[float, np.ndarray]]:
            loop, found = bake.clock.loop, []
            if loop and (loop.later_weight(index - 1) or loop.later_weight(index)):
                return []
            for fraction, positions in output.keys_before(bake.frames[index][self._domain]):
                matrix = bake.stage.matrix(obj, bake.clock.at(index - 1 + fraction)) if moves else matrices[0]
                found.append((fraction, _to_local(obj, positions, matrix)))
            return found

        note_looks(obj)
        moves = (matrices != matrices[0]).any()
        yield from animate_vertices(bake, recorder, obj, shapes, between)
        bake.clock.at(0)
        for attribute, name in output.attributes.items():
            for _ in _bake_attribute(bake, recorder, attribute, self._domain, name):
                yield 1.0


def _blend_through(keys: list[tuple[float, np.ndarray]], fraction: float) -> np.ndarray:
    (start, first), (end, second) = next(pair for pair in pairwise(keys) if fraction <= pair[1][0])
    return first + (second - first) * ((fraction - start) / (end - start))


def write_at_once(mesh: Mesh, positions: np.ndarray, attributes: Mapping[str, np.ndarray]) -> None:
    """Quick for the mesh, but Blender then looks at every object of the file."""
    mesh.attributes["position"].data.foreach_set("vector", positions.ravel())
    for name, values in attributes.items():
        field_name = "value" if values.ndim == 1 else "vector"
        mesh.attributes[name].data.foreach_set(field_name, values.astype("f", copy=False).ravel())
    if mesh.polygons:
        mesh.update()
    mesh.update_tag()


def _write_by_vertex(mesh: Mesh, positions: np.ndarray) -> None:
    """Setting a property marks the mesh as changed, and nothing else."""
    mesh.vertices.foreach_set("co", positions.ravel())
    mesh.use_auto_texspace = mesh.use_auto_texspace


def _to_local(obj: Object, positions: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    if (matrix == _IDENTITY).all():
        return positions
    from ...core.compute.points import points_in_frame  # late: hiding a preview needs no numba

    if (inverse := _inverse(tuple(matrix[:3, :3].flat))) is None:
        raise FlotsamError(f'"{obj.name}" is scaled to zero during the shot. Keep its scale above zero.')
    return points_in_frame(positions, matrix[:3, 3], inverse)


@lru_cache(maxsize=256)
def _inverse(axes: tuple[float, ...]) -> np.ndarray | None:
    """Most surfaces keep their turn and scale from frame to frame."""
    matrix = np.reshape(axes, (3, 3))
    return np.linalg.inv(matrix) if abs(np.linalg.det(matrix)) > 1e-30 else None


def _shaped_copy(output: SurfaceOutput, refreshed: Callable[[], bpy.types.Depsgraph]) -> Mesh:
    mesh = output.surface.copy_mesh(refreshed)
    mesh.use_fake_user = False
    if output.reshape:
        output.reshape(mesh)
    return mesh


def _prepare_carrier(output: SurfaceOutput) -> Object:
    """Bare points will do, unless the carrier may have to be shown in place of the source."""
    surface = output.surface
    modifier = find_preview(surface.obj)
    carrier = carrier_object(modifier)
    if surface.is_modified or output.reshape or output.attributes:
        mesh = _shaped_copy(output, surface.stage.clock.refreshed)
    else:
        mesh = bpy.data.meshes.new("")
        mesh.vertices.add(output.vertex_count)
    for attribute in output.attributes:
        if attribute in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[attribute])
        mesh.attributes.new(attribute, attribute_types(modifier)[attribute], "POINT")
    previous, carrier.data = carrier.data, mesh
    delete_unused([previous])
    mesh.name = carrier.name
    use_world_space(modifier, surface.carrier is not None)
    return carrier


def swap_in(recorder: Recorder, surface: Surface, mesh: Mesh) -> None:
    """Shape keys come before all modifiers, so whatever shaped the source must not act a second time."""
    obj = surface.obj
    for modifier in (*surface.modifiers_above(), find_preview(obj)):
        for flag in ("show_viewport", "show_render"):
            if getattr(modifier, flag):
                recorder.set(modifier, flag, False)
    if obj.parent and obj.parent_type in ("ARMATURE", "LATTICE"):
        inverse = obj.matrix_parent_inverse.copy()  # a new parent type resets it
        recorder.set(obj, "matrix_parent_inverse", inverse)
        recorder.set(obj, "parent_type", "OBJECT")
        recorder.set(obj, "matrix_parent_inverse", inverse)
    recorder.set(obj, "active_shape_key_index", 0)
    recorder.set(obj, "show_only_shape_key", False)
    recorder.set(obj, "data", mesh)


def _bake_attribute(bake: Bake, recorder: Recorder, attribute: str, domain: str, name: str) -> Iterator[float]:
    """Shape keys animate only positions. So the numbers ride, three a vertex, on a helper that a modifier reads."""
    obj = recorder.obj
    kind = attribute_types(find_preview(obj))[attribute]
    rows = -(-bake.frames[0][domain][name].size // 3)
    mesh = recorder.own(bpy.data.meshes.new(f".{obj.name} {attribute}"))
    mesh.vertices.add(rows)
    helper = recorder.own(bpy.data.objects.new(mesh.name, mesh))
    yield from animate_vertices(
        bake, recorder, helper, lambda index: np.resize(bake.looped(index, domain, name), (rows, 3))
    )

    graph = Graph(f".Flotsam {attribute}")
    index, position = graph.out("GeometryNodeInputIndex"), graph.out("GeometryNodeInputPosition")
    packed = graph.add("GeometryNodeObjectInfo", {"Object": helper}).outputs["Geometry"]
    row = graph.math("FLOOR", graph.math("DIVIDE", index, 3)) if kind == "FLOAT" else index
    value = graph.sample(packed, position, row, "FLOAT_VECTOR")
    if kind == "FLOAT":
        x, y, z = graph.add("ShaderNodeSeparateXYZ", {0: value}).outputs
        place = graph.math("MODULO", index, 3)
        value = graph.switch(place, graph.switch(graph.math("SUBTRACT", place, 1), z, y, "FLOAT"), x, "FLOAT")
    modifier = recorder.add_modifier(f"Flotsam {attribute}", "NODES")
    modifier.node_group = recorder.own(graph.finish(graph.store(graph.source, attribute, value, kind)))
    obj.modifiers.move(len(obj.modifiers) - 1, list(obj.modifiers).index(find_preview(obj)) + 1)
