"""Puts fractured objects together into the structure that is simulated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.runs import owners_of, starts_of
from ..geometry.surface import norms
from .bonds import CONTACT_GAP, contact_bonds, overlap_bonds
from .collision_hulls import hulls_of
from .cut import Source, fracture
from .moments import Masses, masses_of
from .pins import anchor_pins, base_pins, in_anchors
from .settings import FractureSettings
from .shards import Shards, join, take
from .structure import Bonds, Structure, join_bonds

DOWN = np.array([0.0, 0.0, -1.0])


@dataclass(frozen=True)
class Placed:
    """One fractured object, in world space."""

    chunks: Shards  # an inner face's tag is ~ the chunk across it
    bonds: Bonds
    ancestors: np.ndarray
    pin_base: bool = False
    family: int = 0  # objects of one family are bonded where they touch; 0 is none


def structure_of(
    vertices: np.ndarray,
    triangles: np.ndarray,
    settings: FractureSettings,
    pin_base: bool = False,
    anchors: Sequence[np.ndarray] = (),
) -> Structure:
    """Fractures one mesh where it stands."""
    cut = fracture(Source("Mesh", np.asarray(vertices, float), np.asarray(triangles)), settings)
    return assemble([Placed(cut.chunks, cut.bonds, cut.ancestors, pin_base)], anchors)


def assemble(objects: Sequence[Placed], anchors: Sequence[np.ndarray] = (), down: np.ndarray = DOWN) -> Structure:
    chunks = join([each.chunks for each in objects])
    masses, owners = masses_of(chunks), owners_of(starts_of([each.chunks.size for each in objects]))
    hulls = [hull for each in objects for hull in hulls_of(each.chunks)]
    flat = [points for own in hulls for points in own]
    return Structure(
        owners,
        _ancestors(objects),
        *masses,
        np.concatenate(flat),
        starts_of([len(points) for points in flat]),
        owners_of(starts_of([len(own) for own in hulls])),
        all_bonds(objects, anchors, down),
        in_anchors(chunks, masses.centres, np.reshape(anchors, (-1, 4, 4))),
    )


def all_bonds(objects: Sequence[Placed], anchors: Sequence[np.ndarray], down: np.ndarray) -> Bonds:
    """Within objects, between those of a family, and to the world. Chunks are numbered on from object to object."""
    chunks = join([each.chunks for each in objects])
    starts = starts_of([each.chunks.size for each in objects])
    masses, owners = masses_of(chunks), owners_of(starts)
    bonds = [replace(each.bonds, chunks=each.bonds.chunks + at) for each, at in zip(objects, starts, strict=False)]
    families = np.array([each.family for each in objects])
    for family in np.unique(families[families > 0]):
        if (families == family).sum() > 1:
            bonds.append(_joints(chunks, masses, owners, np.flatnonzero(families[owners] == family)))
    pins = [anchor_pins(chunks, masses, np.reshape(anchors, (-1, 4, 4)), down)]
    for number, each in enumerate(objects):
        if each.pin_base:
            own = base_pins(each.chunks, Masses(*(part[owners == number] for part in masses)), down)
            pins.append(replace(own, chunks=own.chunks + np.array([starts[number], 0], np.int32)))
    return join_bonds([*bonds, *pins])


def _joints(chunks: Shards, masses: Masses, owners: np.ndarray, members: np.ndarray) -> Bonds:
    chunks, masses, owners = take(chunks, members), Masses(*(part[members] for part in masses)), owners[members]
    sizes = [
        norms(np.ptp(chunks.points[owners[owners_of(chunks.point_starts)] == each], axis=0)) for each in set(owners)
    ]
    touching = contact_bonds(chunks, masses.volumes, owners, CONTACT_GAP * float(np.median(sizes)))
    joints = join_bonds([touching, overlap_bonds(chunks, masses, owners, touching)])
    return replace(joints, chunks=members[joints.chunks].astype(np.int32))


def _ancestors(objects: Sequence[Placed]) -> np.ndarray:
    levels = max(each.ancestors.shape[1] for each in objects)
    blocks, used = [], np.zeros(levels, int)
    for each in objects:
        leaves = np.arange(len(each.ancestors))
        columns = [np.unique(column, return_inverse=True)[1] for column in each.ancestors.T[:-1]]
        blocks.append(np.stack(columns + [leaves] * (levels - len(columns)), axis=1) + used)
        used = blocks[-1].max(axis=0) + 1
    return np.concatenate(blocks).astype(np.int32)
