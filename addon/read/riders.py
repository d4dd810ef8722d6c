"""Hands what rides on simulated bones over to the solver, which alone knows where those are.

The faces of a collider that go with such a bone become a *rider*: one more piece of that bone's body. Like the
collider, it meets no other collider. Its weight is its bone's.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.geometry.surface import area_vectors, norms
from ...core.rigid.joints.setup import End, Joint
from ...core.rigid.setup import Part, Piece, RigidSetup
from ...core.scene.collider import Collider
from .stage import Stage

_WEIGHT = 1e-6  # of its bone's mass, since every piece must have some
_LEAST_AREA = 1e-8  # m²


class Load(NamedTuple):
    """A collider on a rig."""

    collider: int  # its number among the stage's
    bones: np.ndarray  # (t,) the simulated bone that each of its triangles goes with, or -1
    is_skin: bool

    def carrying(self) -> list[int]:
        return list(np.unique(self.bones[self.bones >= 0]).tolist())


class Rider(NamedTuple):
    piece: Piece
    carrier: int  # the bone's piece, in the whole setup
    collider: int  # its number among the stage's
    triangles: np.ndarray  # (t,) bool: those that it takes from the collider


def collider_number(obj: Object, stage: Stage) -> int | None:
    """Of its own faces, which come before its instances."""
    own = (number for number, each in enumerate(stage.colliders) if each.uid == stage.cast.uids[obj])
    return next((number for number in own if stage.colliders[number].name == obj.name), None)


def points_by_bone(stage: Stage, loads: Sequence[Load]) -> dict[int, np.ndarray]:
    found = defaultdict(list)
    for load in loads:
        collider = stage.colliders[load.collider]
        for bone in load.carrying():
            found[bone].append(collider.vertices[np.unique(collider.triangles[load.bones == bone])])
    return {bone: np.concatenate(points) for bone, points in found.items()}


def riders_of(stage: Stage, load: Load, bones: Mapping[int, tuple[int, Piece]], rig: Sequence[Piece]) -> list[Rider]:
    """`bones` has each simulated bone's piece, after its number in the whole setup. `rig` are all the rig's pieces."""
    collider, uids, riders = stage.colliders[load.collider], stage.cast.uids, []
    uid = -(2**20) - (collider.uid << 11) % 2**30
    passed = {uid, *collider.ignore, *(each.uid for each in stage.colliders), *(each.uid for each in rig)}
    passed |= {uids[pond] for pond in stage.cast.by_role["WATER"]}
    passed |= {own for obj, own in uids.items() if collider.uid in stage.ignored.by(obj)}
    for number in load.carrying():
        (carrier, bone), taken = bones[number], load.bones == number
        used, triangles = np.unique(collider.triangles[taken], return_inverse=True)
        vertices, triangles = collider.vertices[used] - np.asarray(bone.position), triangles.reshape(-1, 3)
        if norms(area_vectors(vertices[triangles])).sum() < _LEAST_AREA:
            continue
        assert bone.mass
        piece = Piece(
            collider.name,
            vertices,
            triangles,
            bone.position,
            friction=collider.friction,
            restitution=collider.restitution,
            parts=(Part(vertices, triangles, is_wrapped=load.is_skin),),
            mass=_WEIGHT * bone.mass,
            uid=uid,
            ignore=tuple(sorted(passed)),
            gravity_scale=bone.gravity_scale,
            air_drag=0.0,
        )
        riders.append(Rider(piece, carrier, load.collider, taken))
    return riders


def mounted(setup: RigidSetup, riders: Mapping[int, Rider], colliders: Sequence[Collider]) -> RigidSetup:
    """With each rider, by its number, in its bone's body, and the joints that hung from its faces hanging from it."""
    bodies = np.arange(len(setup.pieces)) if setup.piece_bodies is None else setup.piece_bodies.copy()
    bodies[list(riders)] = bodies[[each.carrier for each in riders.values()]]
    kept, bodies = np.unique(bodies, return_inverse=True)
    fixed = np.zeros(len(kept), bool) if setup.fixed is None else setup.fixed[kept]

    def moved(joint: Joint, end: End, is_far: bool) -> End:
        own = {number: each for number, each in riders.items() if colliders[each.collider].uid == end.collider}
        for number, rider in own.items():
            collider, place = colliders[rider.collider], (is_far and joint.far_end) or joint.position
            if rider.triangles[norms(collider.vertices[collider.triangles].mean(axis=1) - place).argmin()]:
                return End(number)
        return end

    joints = (
        replace(each, first=moved(each, each.first, False), second=moved(each, each.second, True))
        if each.first.collider or each.second.collider
        else each
        for each in setup.joints
    )
    return replace(setup, piece_bodies=bodies, fixed=fixed, joints=tuple(joints))


def left_over(colliders: Sequence[Collider], riders: Sequence[Rider]) -> dict[int, Collider]:
    """By their numbers, the colliders without the faces that ride. One that has no others is left out."""
    left = dict(enumerate(colliders))
    for number in {each.collider for each in riders}:
        is_taken = np.any([each.triangles for each in riders if each.collider == number], axis=0)
        left[number] = replace(colliders[number], triangles=colliders[number].triangles[~is_taken])
    return {number: each for number, each in left.items() if len(each.triangles)}
