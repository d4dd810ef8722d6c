"""Finds the solids that chunks are pinned to: those that a pinned base stands on, or that an anchor is parented to."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.destruction.actors import first_actors
from ...core.destruction.setup import bond_strengths
from ...core.destruction.standing import standing_on
from ...core.errors import FlotsamError
from ...core.fracture.structure import WORLD
from ...core.geometry.runs import starts_of
from ...core.geometry.surface import area_vectors
from ...core.rigid.setup import Piece
from ..objects import carrier_of, owner_of, role_of
from .chunks import Chunks
from .stage import Stage


def find_carriers(stage: Stage, chunks: Chunks, objects: list[Object], pieces: list[Piece]) -> np.ndarray:
    """For each piece, or -1. All pins of a structure go with the thing that has most of them."""
    bonds, structure, first = chunks.bonds, chunks.structure, len(chunks.pieces)
    pins = bonds[bonds.chunks[:, 1] == WORLD]
    chunk, found = pins.chunks[:, 0], np.full(len(pins), -1)
    if len(pins) and (solids := pieces[first:]):
        starts = starts_of([len(each.vertices) for each in solids])
        vertices = np.concatenate([each.vertices + each.position for each in solids])
        triangles = np.concatenate([each.triangles + start for each, start in zip(solids, starts, strict=False)])
        owners = np.repeat(first + np.arange(len(solids)), [len(each.triangles) for each in solids])
        under = standing_on(pins.centroids, np.cbrt(structure.volumes[chunk]), vertices, triangles)
        is_top = area_vectors(vertices[triangles[under]])[:, 2] > 0  # and not a neighbour's sole on the same floor
        found = np.where(pins.anchored | ~is_top, -1, np.append(owners, -1)[under])
    for anchor, is_inside in zip(stage.cast.by_role["ANCHOR"], structure.in_anchors, strict=True):
        if parent := carrier_of(anchor):
            body = owner_of(parent) if role_of(parent) == "WHEEL" else parent
            if body not in objects[first:]:
                raise FlotsamError(f'"{anchor.name}" is parented to "{parent.name}". Choose a rigid body or a car.')
            found[pins.anchored & is_inside[chunk]] = objects.index(body)
    carriers, actor = np.full(len(pieces), -1), first_actors(len(pieces), bonds)[0][chunk]
    for each in np.unique(actor[found >= 0]):
        votes = np.bincount(found[actor == each] + 1, pins.areas[actor == each])
        carriers[chunk[actor == each]] = votes.argmax() - 1
    return carriers


def bodies_of(chunks: Chunks, carriers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`piece_bodies` and `fixed` for the rigid setup."""
    of_sources = np.array([source.flotsam.destruction.strength for source in chunks.sources])
    strengths = bond_strengths(chunks.bonds, of_sources[chunks.structure.owners])
    return first_actors(len(carriers), replace(chunks.bonds, strengths=strengths), carriers)
