"""Reads the chunks of fractured objects as rigid pieces, and their bonds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.fracture.build import DOWN
from ...core.fracture.pins import held_pins
from ...core.fracture.shards import mesh_of, triangulated
from ...core.fracture.structure import Bonds, Structure, join_bonds
from ...core.rigid.setup import Piece
from ..properties.fracture import CHUNK_SETTINGS
from ..stored.chunks import is_packed
from .checks import check_not_in_rigid_body_world
from .fracture import Cut, read_structure
from .mesh import local_positions, mesh_triangles, outward, world_positions
from .stage import Stage

_UNBREAKABLE = 1e12  # the strength of a pin that holds a chunk back


@dataclass(frozen=True)
class Chunks:
    sources: list[Object]
    objects: list[Object]  # of each chunk. A packed one comes once for each that it holds
    numbers: np.ndarray  # by which the faces of its source name each
    structure: Structure
    pieces: list[Piece]
    bonds: Bonds  # with the pins of those that are held back, and each chunk's own strength


def read_chunks(stage: Stage) -> Chunks | None:
    sources = stage.cast.live("FRACTURE")
    if not sources:
        return None
    if (found := read_structure(stage, sources)) is None:
        return None
    structure, cuts = found
    objects, numbers = (
        [obj for cut in cuts for obj in cut.objects],
        np.concatenate([cut.lineages[:, 0] for cut in cuts]),
    )
    pieces, hulls, surfaces = [], structure.hulls(), (each for cut in cuts for each in _surfaces(cut, stage))
    for number, source in enumerate(sources):
        check_not_in_rigid_body_world(source)
        own, body = np.flatnonzero(structure.owners == number), source.flotsam.body
        if not len(own):
            continue
        spin, middle = source.flotsam.rigid.spin[:], np.average(structure.centres[own], 0, structure.volumes[own])
        velocities = body.velocity[:] + np.cross(spin, structure.centres[own] - middle)
        shared = {"density": body.density, "friction": body.friction, "restitution": body.restitution, "spin": spin}
        shared |= {"gravity_scale": body.gravity_scale, "air_drag": source.flotsam.rigid.air_drag}
        shared |= stage.identity_of(source)
        for chunk, velocity in zip(own, velocities, strict=True):
            centre, (name, vertices, triangles, own_settings) = structure.centres[chunk], next(surfaces)
            settings = {"velocity": velocity, "hulls": tuple(each - centre for each in hulls[chunk])}
            pieces.append(Piece(name, vertices - centre, triangles, centre, **settings | shared | own_settings))
    return Chunks(sources, objects, numbers, structure, pieces, _directed_bonds(structure, objects))


def _surfaces(cut: Cut, stage: Stage) -> Iterator[tuple[str, np.ndarray, np.ndarray, dict[str, Any]]]:
    """Each chunk's name, its vertices in world space, its triangles, and the settings that are its own."""
    for obj in dict.fromkeys(cut.objects):
        check_not_in_rigid_body_world(obj)
        settings, matrix, name = _own_settings(obj), stage.matrix(obj), obj.name
        if is_packed(obj):
            triangles = triangulated(cut.shards)
            for row, number in enumerate(cut.lineages[:, 0].tolist()):
                yield f"{name} {number:05}", *mesh_of(triangles, row)[:2], settings
        else:
            vertices = world_positions(obj, local_positions(obj.data), matrix)
            yield name, vertices, outward(mesh_triangles(obj.data), matrix), settings


def _own_settings(chunk: Object) -> dict[str, Any]:
    """Those that were set on the chunk itself take the place of its source's."""
    if not chunk.flotsam.is_property_set("body"):
        return {}
    body = chunk.flotsam.body
    return {name: getattr(body, name) for name in CHUNK_SETTINGS if body.is_property_set(name)}


def own_values(objects: list[Object], value: Callable[[Any], Any]) -> np.ndarray:
    """Of each chunk's own settings."""
    found = {obj: value(obj.flotsam.chunk) for obj in dict.fromkeys(objects)}
    return np.array([found[obj] for obj in objects])


def _directed_bonds(structure: Structure, objects: list[Object]) -> Bonds:
    bonds, strengths = structure.bonds, own_values(objects, lambda chunk: chunk.strength)
    ends = np.where(bonds.chunks >= 0, bonds.chunks, bonds.chunks[:, :1])
    # A weak chunk weakens its bonds, and a strong one strengthens them.
    scale = np.where(strengths[ends].min(axis=1) < 1, strengths[ends].min(axis=1), strengths[ends].max(axis=1))
    bonds = replace(bonds, strengths=bonds.strengths * np.where(bonds.anchored, 1, scale))
    held = np.flatnonzero(own_values(objects, lambda chunk: chunk.use_hold))
    pins = held_pins(held, structure.volumes, structure.centres, DOWN)
    return join_bonds([bonds, replace(pins, strengths=np.full(len(held), _UNBREAKABLE))])
