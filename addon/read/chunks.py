"""Reads the chunks of fractured objects as rigid pieces, and their bonds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.fracture.structure import Bonds, Structure
from ...core.rigid.setup import Piece
from .checks import check_not_in_rigid_body_world
from .mesh import local_positions, mesh_triangles, outward, world_positions
from .stage import Stage

CHUNK_SETTINGS = ("density", "friction", "restitution")  # of `body`: what can differ within one fractured object


@dataclass(frozen=True)
class Chunks:
    sources: list[Object]
    objects: list[Object]
    structure: Structure
    pieces: list[Piece]
    bonds: Bonds  # with each source's strength in them


def read_chunks(stage: Stage) -> Chunks | None:
    sources = stage.cast.live("FRACTURE")
    if not sources:
        return None
    from .fracture import read_structure

    if (found := read_structure(stage, sources)) is None:
        return None
    structure, objects = found
    pieces, hulls = [], structure.hulls()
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
            obj, centre = objects[chunk], structure.centres[chunk]
            check_not_in_rigid_body_world(obj)
            matrix = stage.matrix(obj)
            vertices = world_positions(obj, local_positions(obj.data), matrix) - centre
            triangles, points = outward(mesh_triangles(obj.data), matrix), tuple(each - centre for each in hulls[chunk])
            settings = {"velocity": velocity, **shared, **_own_settings(obj)}
            pieces.append(Piece(obj.name, vertices, triangles, centre, hulls=points, **settings))
    return Chunks(sources, objects, structure, pieces, _scaled(structure, sources))


def _own_settings(chunk: Object) -> dict[str, Any]:
    """Those that were set on the chunk itself take the place of its source's."""
    if not chunk.flotsam.is_property_set("body"):
        return {}
    body = chunk.flotsam.body
    return {name: getattr(body, name) for name in CHUNK_SETTINGS if body.is_property_set(name)}


def _scaled(structure: Structure, sources: list[Object]) -> Bonds:
    """Between two objects the weaker one counts."""
    bonds, strength = structure.bonds, np.array([source.flotsam.destruction.strength for source in sources])
    ends = np.where(bonds.chunks >= 0, bonds.chunks, bonds.chunks[:, :1])
    scale = strength[structure.owners[ends]].min(axis=1)
    return replace(bonds, strengths=bonds.strengths * np.where(bonds.anchored & (scale == 0), 1, scale))
