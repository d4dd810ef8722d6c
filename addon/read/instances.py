"""Reads the instances that objects scatter: by geometry nodes, as particles, or on their vertices and faces."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, ParticleSettings

from ...core.errors import FlotsamError
from .hidden import PROBE_SCALE
from .mesh import Shape, Shapes, world_matrix

MOST_TRIANGLES = 5_000_000  # in the instances of one object
_NO_LEVEL = 2**31 - 1  # fills a persistent id past the depth of its instance


class Instance(NamedTuple):
    shape: Shape
    matrix: np.ndarray  # (4, 4), to world space in Blender's units
    source: Object | None  # the collider that it is a copy of


class Instancer(NamedTuple):
    obj: Object
    probe: Object | None  # if it is hidden
    takes_all: bool  # if not, only its copies of colliders count


def comes_and_goes(particles: ParticleSettings) -> bool:
    """Whether they are born and die, which no collider's faces can."""
    return particles.type == "EMITTER"


def read_instances(
    instancers: Sequence[Instancer], colliders: Mapping[Object, None], depsgraph: Depsgraph
) -> dict[Object, list[Instance]]:
    """Blender lists all instances of the scene in one go, so this takes all instancers at once."""
    found: dict[Object, list[Instance]] = {each.obj: [] for each in instancers}
    if not instancers:
        return found
    by_parent = {each.probe or each.obj: each for each in instancers}
    # Unless it is taken as an instance, an object comes through geometry nodes as a nameless copy of its mesh.
    by_mesh = {obj.data.name: obj for obj in colliders if obj.type == "MESH"}
    shapes, sizes = Shapes(), dict.fromkeys(found, 0)
    for listed in depsgraph.object_instances:
        if not listed.is_instance or (instancer := by_parent.get(listed.parent.original)) is None:
            continue
        shown, obj = listed.object, instancer.obj
        if shown.type != "MESH" or (listed.particle_system and comes_and_goes(listed.particle_system.settings)):
            continue
        source = listed.instance_object.original
        if source in (obj, instancer.probe):
            if listed.persistent_id[1] == _NO_LEVEL:  # its own faces
                continue
            source = by_mesh.get(shown.data.name)
        source = source if source in colliders else None
        if (source or instancer.takes_all) and len((shape := shapes.of_mesh(shown.data)).triangles):
            found[obj].append(Instance(shape, np.array(listed.matrix_world), source))
            sizes[obj] += len(shape.triangles)
            if sizes[obj] > MOST_TRIANGLES:
                raise FlotsamError(
                    f'The instances of "{obj.name}" come to over {MOST_TRIANGLES:,} triangles, too many to collide '
                    "with. Scatter simpler meshes, or scatter what need not collide from an object without a role."
                )
    for obj, probe, _ in instancers:
        if probe:
            back = world_matrix(obj, depsgraph, 1.0) @ np.diag([1 / PROBE_SCALE] * 3 + [1])
            found[obj] = [each._replace(matrix=back @ each.matrix) for each in found[obj]]
    return found


def joined_vertices(instances: Sequence[Instance], outer: np.ndarray) -> np.ndarray:
    """(n, 3): those of all instances in turn, through their own matrices and then `outer`."""
    runs = (
        shape.vertices @ each[:, :3, :3].swapaxes(1, 2) + each[:, None, :3, 3]
        for shape, each in _runs(instances, outer)
    )
    return np.concatenate([np.empty((0, 3)), *(run.reshape(-1, 3) for run in runs)])


def joined_triangles(instances: Sequence[Instance], outer: np.ndarray) -> np.ndarray:
    """(t, 3) rows of `joined_vertices`, facing outward also where an instance is mirrored."""
    runs, first = [np.empty((0, 3), np.int32)], 0
    for shape, matrices in _runs(instances, outer):
        is_mirrored = np.linalg.det(matrices[:, :3, :3]) < 0
        starts = first + len(shape.vertices) * np.arange(len(matrices), dtype=np.int32)
        own = np.where(is_mirrored[:, None, None], shape.triangles[:, ::-1], shape.triangles)
        runs.append((own + starts[:, None, None]).reshape(-1, 3))
        first += len(shape.vertices) * len(matrices)
    return np.concatenate(runs)


def _runs(instances: Sequence[Instance], outer: np.ndarray) -> list[tuple[Shape, np.ndarray]]:
    """Neighbours that share a shape, with their matrices in one array."""
    runs = [list(run) for _, run in groupby(instances, lambda each: id(each.shape))]
    return [(run[0].shape, outer @ np.array([each.matrix for each in run])) for run in runs]
