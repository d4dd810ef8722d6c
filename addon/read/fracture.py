"""Reads fractured objects back, in world space, as their chunks now stand."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.errors import FlotsamError
from ...core.fracture.bonds import standing_bonds
from ...core.fracture.build import DOWN, Placed, all_bonds, assemble
from ...core.fracture.cut import Source, surface_field
from ...core.fracture.moments import masses_of
from ...core.fracture.shards import Shards, separated
from ...core.fracture.structure import WORLD, Bonds, Structure
from ...core.geometry.runs import owners_of, starts_of
from ..objects import Cast
from ..stored.chunks import CRACK, check_version, chunks_of, is_packed, packed_lineages
from .checks import check_scale
from .mesh import (
    FARTHEST,
    group_weights,
    local_positions,
    mesh_faces,
    mesh_triangles,
    read_array,
    transformed,
    world_matrix,
)
from .stage import Stage

_WEAKEST = 0.01  # the strength of a bond that is painted with weight 0


class Cut(NamedTuple):
    """One source's chunks."""

    shards: Shards  # an inner face's tag is ~ the row of the chunk across it; past the end, if that is deleted
    lineages: np.ndarray  # (n, levels): each one's number, and its ancestors'
    objects: list[Object]  # of each


def read_structure(stage: Stage, sources: Sequence[Object]) -> tuple[Structure, list[Cut]] | None:
    """The structure, whose owners are places in `sources`. None without any chunk."""
    found = [(number, source, _chunks(source, stage.cast)) for number, source in enumerate(sources)]
    stage.warnings += [f'"{source.name}" has no chunks. Fracture it again.' for _, source, own in found if not own]
    found = [each for each in found if each[2]]
    if not found:
        return None
    cuts = [_in_world(own, stage.depsgraph, stage.metres) for *_, own in found]
    placed = [_placed(source, cut) for (_, source, _), cut in zip(found, cuts, strict=True)]
    structure = assemble(placed, _anchors(stage.cast, stage.depsgraph, stage.metres), DOWN)
    bonds = structure.bonds
    owners = structure.owners[np.where(bonds.chunks == WORLD, bonds.chunks[:, :1], bonds.chunks)]
    for row, (_, source, _) in enumerate(found):
        if source.flotsam.fracture.strength_group:
            own = (owners == row).any(axis=1)
            painted = np.maximum(_strength_field(source, stage)(bonds.centroids[own]), _WEAKEST)
            bonds.strengths[own] = np.minimum(bonds.strengths[own], painted)
    numbers = np.array([number for number, _, _ in found], np.int32)
    return replace(structure, owners=numbers[structure.owners]), cuts


def read_bonds(cast: Cast, depsgraph: Depsgraph, metres: float) -> tuple[Bonds, np.ndarray, list[Object]] | None:
    """For drawing: the bonds of all fractured objects, and each chunk's centre and source."""
    found = [(source, own) for source in cast.by_role["FRACTURE"] if (own := _chunks(source, cast))]
    if not found:
        return None
    placed = [_placed(source, _in_world(own, depsgraph, metres)) for source, own in found]
    centres = np.concatenate([masses_of(each.chunks).centres for each in placed])
    return (
        all_bonds(placed, _anchors(cast, depsgraph, metres), DOWN),
        centres,
        [source for (source, _), each in zip(found, placed, strict=True) for _ in each.ancestors],
    )


def _chunks(source: Object, cast: Cast) -> list[Object]:
    check_version(source)
    check_scale(source)
    return [chunk for chunk in chunks_of(source, cast.members.get(source, ())) if chunk.data.polygons]


def _anchors(cast: Cast, depsgraph: Depsgraph, metres: float) -> list[np.ndarray]:
    return [world_matrix(anchor, depsgraph, metres) for anchor in cast.by_role["ANCHOR"]]


def _in_world(chunks: Sequence[Object], depsgraph: Depsgraph, metres: float) -> Cut:
    return read_cut(chunks, np.array([world_matrix(chunk, depsgraph, metres) for chunk in chunks]))


def _placed(source: Object, cut: Cut) -> Placed:
    shards = cut.shards
    if not np.abs(shards.points).max() < FARTHEST:
        raise FlotsamError(f'A chunk of "{source.name}" is not finite, or over 1,000 km away. Fracture it again.')
    # A face towards a deleted chunk is given its own: no bond.
    shards = shards._replace(tags=np.where(~shards.tags < shards.size, shards.tags, ~owners_of(shards.face_starts)))
    volumes = masses_of(shards).volumes
    if not (volumes > 0).all():
        name = cut.objects[int(np.argmin(volumes > 0))].name
        raise FlotsamError(f'The chunk "{name}" has no volume. Delete it, or fracture "{source.name}" again.')
    ancestors = cut.lineages[:, : max(1, (cut.lineages >= 0).all(axis=0).sum())][:, ::-1]
    settings = source.flotsam.fracture
    return Placed(shards, standing_bonds(shards, volumes), ancestors, settings.pin_base, settings.family)


def read_cut(chunks: Sequence[Object], matrices: np.ndarray) -> Cut:
    shards, objects = _read_shards(chunks, matrices), list(chunks)
    if not any(map(is_packed, chunks)):
        lineages = np.array([chunk.flotsam.chunk.lineage[:] for chunk in chunks])
    elif len(chunks) > 1:
        raise FlotsamError(
            f'"{chunks[-1].name}" is a second object of packed chunks. Delete it, or click Remove on it.'
        )
    else:
        of_points = packed_lineages(chunks[0])
        shards, points = separated(shards, of_points[:, 0])
        lineages, objects = of_points[points], objects * shards.size
    numbers, inner = lineages[:, 0], shards.tags < 0
    rows = np.minimum(np.searchsorted(numbers, ~shards.tags[inner]), len(numbers) - 1)
    shards.tags[inner] = ~np.where(numbers[rows] == ~shards.tags[inner], rows, len(numbers) + ~shards.tags[inner])
    return Cut(shards, lineages, objects)


def _read_shards(chunks: Sequence[Object], matrices: np.ndarray) -> Shards:
    """An inner face's tag is ~ the number of the chunk across it."""
    points, corners, sizes, tags = [], [], [], []
    for chunk, matrix, is_mirrored in zip(chunks, matrices, np.linalg.det(matrices) < 0, strict=True):
        mesh, way = chunk.data, -1 if is_mirrored else 1
        (own, starts), cracks = mesh_faces(mesh), mesh.attributes.get(CRACK)
        is_whole = cracks and cracks.domain == "FACE" and cracks.data_type == "INT"
        points.append(transformed(local_positions(mesh), matrix))
        corners.append(own[::way])
        sizes.append((starts[1:] - starts[:-1])[::way])
        tags.append(
            read_array(cracks.data, "value", np.int32)[::way] if is_whole else np.zeros(len(starts) - 1, np.int32)
        )
    point_starts = starts_of([len(each) for each in points])
    return Shards(
        np.concatenate(points, dtype=float),
        np.concatenate(corners) + np.repeat(point_starts[:-1], [len(each) for each in corners]),
        -np.maximum(np.concatenate(tags), 0),
        point_starts,
        starts_of([len(each) for each in tags]),
        starts_of(np.concatenate(sizes)),
    )


@contextmanager
def evaluated_mesh(obj: Object, depsgraph: Depsgraph) -> Iterator[Mesh]:
    evaluated = obj.evaluated_get(depsgraph)
    try:
        mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
    except RuntimeError:
        mesh = None
    if mesh is None:
        raise FlotsamError(f'"{obj.name}" has no geometry. Choose a mesh.')
    try:
        yield mesh
    finally:
        evaluated.to_mesh_clear()


def _strength_field(source: Object, stage: Stage) -> Callable[[np.ndarray], np.ndarray]:
    with evaluated_mesh(source, stage.depsgraph) as mesh:
        weights = group_weights(source, mesh, source.flotsam.fracture.strength_group, "Strength Group")
        if not mesh.polygons:
            raise FlotsamError(f'"{source.name}" has no faces to paint strength on. Clear its Strength Group.')
        vertices = transformed(local_positions(mesh), stage.matrix(source))
        return surface_field(Source(source.name, vertices, mesh_triangles(mesh)), weights)
