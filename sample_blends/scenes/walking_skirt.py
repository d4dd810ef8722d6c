"""A skirt is sewn from two flat panels around a mannequin, who then walks."""

import math

import bpy
import numpy as np

from . import kit
from .kit.sewing import stitch

FRAMES, STRIDE, SPEED = 96, 28, 1.0  # STRIDE is in frames, SPEED in m/s
HIP, KNEE = 0.92, 0.5  # m above the ground
ACROSS, DOWN = 45, 33  # vertices of a panel


def build() -> None:
    kit.timeline(FRAMES)
    kit.ground(collider=False)
    rig = _skeleton()
    kit.make("collider", _mannequin(rig), friction=0.3)
    skirt = _panels()
    kit.parent(rig, skirt)
    kit.paint(skirt, kit.material("Teal", "#167c80", sheen=0.4))
    kit.paint(skirt, kit.material("Hem", "#f3ead3", sheen=0.4), lambda x: np.hypot(x[:, 0], x[:, 2] - 1.42) > 0.92)
    kit.make("cloth", kit.smooth(skirt, None), warm_up=1.0, fitting_time=0.5, friction=0.4)
    _walk(rig)
    kit.daylight()
    kit.parent(rig, kit.camera((1.9, -2.0, 1.15), (0, 0, 0.72)))


def _panels() -> bpy.types.Object:
    """Two sectors of a ring, before and behind the body, with loose edges between their sides."""

    def sector(points: np.ndarray) -> np.ndarray:
        radius, angle = 0.34 + (0.5 - points[:, 1]) * 0.64, points[:, 0] * 1.1
        return np.c_[radius * np.sin(angle), points[:, 2], 1.42 - radius * np.cos(angle)]

    front, back = (
        kit.reshape(kit.grid("Skirt", (ACROSS, DOWN), 1.0), lambda x, y=y: sector(x) * (-np.sign(y), 1, 1) + (0, y, 0))
        for y in (-0.15, 0.15)
    )
    skirt = kit.join(front, back)
    left = np.arange(DOWN) * ACROSS
    right, behind = left + ACROSS - 1, ACROSS * DOWN
    return stitch(skirt, np.r_[np.c_[left, right + behind], np.c_[right, left + behind]])


def _skeleton() -> bpy.types.Object:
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


def _mannequin(rig: bpy.types.Object) -> bpy.types.Object:
    trunk = {0.82: 0.06, 0.86: 0.15, 0.93: 0.18, 1.0: 0.165, 1.1: 0.12, 1.2: 0.13, 1.33: 0.165, 1.42: 0.15, 1.46: 0.05}
    leg = {0.01: 0.035, 0.1: 0.03, 0.34: 0.052, 0.46: 0.046, 0.54: 0.05, 0.75: 0.074, 0.9: 0.078, 0.95: 0.04}
    parts = [_turned(trunk, 0.0, 0.72)]
    kit.group(parts[0], "Pelvis", lambda x: x[:, 2] > 0)
    for side, offset in (("L", 0.085), ("R", -0.085)):
        parts.append(_turned(leg, offset, 1.0))
        kit.group(parts[-1], f"Thigh.{side}", lambda x: x[:, 2] > KNEE - 0.03)
        kit.group(parts[-1], f"Shin.{side}", lambda x: x[:, 2] < KNEE + 0.03)
    body = kit.smooth(kit.paint(kit.join(*parts), kit.material("Beech", "#d2a878", roughness=0.5)), None)
    kit.parent(rig, body)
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
    return kit.mesh("Mannequin", points, [*walls.tolist(), ring[0, ::-1].tolist(), ring[-1].tolist()])


def _walk(rig: bpy.types.Object) -> None:
    frames = np.arange(1, FRAMES + 2, 2)
    eased = np.clip((frames - 1) / 16, 0, 1)
    phase = math.tau * frames / STRIDE

    def key(owner: object, name: str, axis: int, values: np.ndarray) -> None:
        kit.keyframes(owner, name, dict(zip(frames.tolist(), np.outer(values, np.eye(3)[axis]), strict=True)))

    key(rig, "location", 1, -np.cumsum(eased) * SPEED / 12)
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    key(rig.pose.bones["Pelvis"], "rotation_euler", 1, 0.1 * eased * np.sin(phase))
    for side, lag in (("L", 0), ("R", math.pi)):
        key(rig.pose.bones[f"Thigh.{side}"], "rotation_euler", 0, -eased * (0.08 + 0.36 * np.sin(phase + lag)))
        key(
            rig.pose.bones[f"Shin.{side}"],
            "rotation_euler",
            0,
            eased * 0.8 * np.maximum(0, np.cos(phase + lag + 0.5)) ** 2,
        )
