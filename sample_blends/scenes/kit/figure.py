"""A rigged tailor's mannequin, who faces -Y."""

import itertools
import math

import bpy
import numpy as np
from mathutils import Vector

from . import ball, group, join, material, mesh, paint, parent, select, smooth

HIP, KNEE = 0.92, 0.5  # m above the ground


def skeleton() -> bpy.types.Object:
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    rig.name = "Walker"
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    pelvis = bones[0]
    pelvis.name, pelvis.head, pelvis.tail = "Pelvis", (0, 0, HIP), (0, 0, 1.4)
    for side, x in (("L", 0.085), ("R", -0.085)):
        above = pelvis
        for name, top, bottom in (("Thigh", HIP, KNEE), ("Shin", KNEE, 0.03)):
            bone = bones.new(f"{name}.{side}")
            bone.head, bone.tail, bone.parent = (x, 0, top), (x, 0, bottom), above
            above = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def mannequin(rig: bpy.types.Object) -> bpy.types.Object:
    trunk = {0.82: 0.06, 0.86: 0.15, 0.93: 0.18, 1.0: 0.165, 1.1: 0.12, 1.2: 0.13, 1.33: 0.165, 1.42: 0.15, 1.46: 0.05}
    leg = {0.01: 0.035, 0.1: 0.03, 0.34: 0.052, 0.46: 0.046, 0.54: 0.05, 0.75: 0.074, 0.9: 0.078, 0.95: 0.04}
    parts = [_turned(trunk, 0.0, 0.72)]
    group(parts[0], "Pelvis", lambda x: x[:, 2] > 0)
    for side, offset in (("L", 0.085), ("R", -0.085)):
        parts.append(_turned(leg, offset, 1.0))
        group(parts[-1], f"Thigh.{side}", lambda x: x[:, 2] > KNEE - 0.03)
        group(parts[-1], f"Shin.{side}", lambda x: x[:, 2] < KNEE + 0.03)
    body = smooth(paint(join(*parts), material("Beech", "#d2a878", roughness=0.5)), None)
    parent(rig, body)
    body.modifiers.new("Armature", "ARMATURE").object = rig
    return body


def _turned(radii: dict[float, float], x: float, depth: float, sides: int = 20, rings: int = 22) -> bpy.types.Object:
    """A closed shape with these radii at these heights."""
    heights = np.linspace(min(radii), max(radii), rings)
    radius = np.interp(heights, list(radii), list(radii.values()))
    angle = np.arange(sides) * math.tau / sides
    points = np.c_[
        np.outer(radius, np.cos(angle)).ravel() + x,
        np.outer(radius, np.sin(angle)).ravel() * depth,
        heights.repeat(sides),
    ]
    ring = np.arange(rings * sides).reshape(rings, sides)
    ahead = np.roll(ring, -1, axis=1)
    walls = np.stack([ring[:-1], ahead[:-1], ahead[1:], ring[1:]], axis=2).reshape(-1, 4)
    return mesh("Mannequin", points, [*walls.tolist(), ring[0, ::-1].tolist(), ring[-1].tolist()])


def add_bones(rig: bpy.types.Object, name: str, above: str, points: np.ndarray) -> None:
    """A run of bones through the points, named `name` and a number."""
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    last = rig.data.edit_bones[above]
    for number, (head, tail) in enumerate(itertools.pairwise(points)):
        bone = rig.data.edit_bones.new(f"{name} {number}")
        bone.head, bone.tail, bone.parent = head, tail, last
        last = bone
    bpy.ops.object.mode_set(mode="OBJECT")


def doll() -> tuple[bpy.types.Object, bpy.types.Object]:
    """The rig and the body of a whole figure, with a head, arms and a ponytail."""
    rig, wood, hair = skeleton(), material("Beech", "#d2a878", roughness=0.5), material("Hair", "#5a2412", 0.4)
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "LR":  # a knee bends the way that it is modelled
        rig.data.edit_bones[f"Thigh.{side}"].tail.y = rig.data.edit_bones[f"Shin.{side}"].head.y = -0.02
    bpy.ops.object.mode_set(mode="OBJECT")
    body, parts = mannequin(rig), []

    def limb(
        name: str, above: str, points: list[tuple[float, ...]], radii: list[float], look: bpy.types.Material
    ) -> None:
        add_bones(rig, name, above, np.array(points))
        for number, ((head, tail), radius) in enumerate(zip(itertools.pairwise(np.array(points)), radii, strict=True)):
            span = Vector(tail - head)
            part = smooth(
                paint(ball(name, (radius, radius, 0.58 * span.length), (head + tail) / 2, detail=2), look), None
            )
            part.rotation_euler = span.to_track_quat("Z", "Y").to_euler()
            group(part, f"{name} {number}", lambda x: x[:, 2] < np.inf)
            parts.append(part)

    limb("Head", "Pelvis", [(0, 0, 1.48), (0, 0, 1.69)], [0.09], wood)
    for side, x in (("L", 1), ("R", -1)):
        limb(
            f"Arm.{side}",
            "Pelvis",
            [(0.2 * x, 0, 1.41), (0.26 * x, 0.02, 1.13), (0.28 * x, -0.08, 0.84)],
            [0.045, 0.036],
            wood,
        )
    limb(
        "Ponytail",
        "Head 0",
        [(0, 0.1 + 0.07 * k**0.5, 1.66 - 0.08 * k) for k in range(6)],
        [0.035] * 3 + [0.028, 0.02],
        hair,
    )
    return rig, join(body, *parts)
