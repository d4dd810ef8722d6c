"""A figure in mid-stride runs in a cape and a layered skirt. The warm-up dresses it from the rig's rest pose."""

import math

import bpy
import numpy as np

from . import kit
from .kit.figure import mannequin, skeleton

FRAMES, STRIDE, SPEED = 72, 18, 3.5  # STRIDE is in frames, SPEED in m/s
WAIST, NECK = 1.09, 1.475  # m above the ground


def build() -> None:
    kit.timeline(FRAMES)
    kit.ground(collider=False)
    rig = skeleton()
    body = mannequin(rig)
    head = kit.smooth(kit.ball("Head", (0.08, 0.09, 0.11), (0, -0.01, 1.6)), None)
    kit.group(kit.paint(head, body.data.materials[0]), "Pelvis", lambda x: x[:, 2] > -1)
    kit.make("collider", kit.join(body, head), friction=0.3)
    _wear(rig, _skirt("Underskirt", 0.135, 0.52, 0.3), "#f3ead3")
    _wear(rig, _skirt("Overskirt", 0.145, 0.38, 0.3), "#167c80")
    _wear(rig, _cape(), "#b3261e")
    _run(rig)
    kit.daylight()
    kit.parent(rig, kit.camera((3.3, -1.2, 1.25), (0, 0.25, 0.9)))


def _skirt(name: str, waist: float, length: float, hem: float, around: int = 64) -> bpy.types.Object:
    """A bell with these radii, in m."""
    rings = round(length / 0.02)
    down, angle = np.linspace(0, 1, rings)[:, None], np.arange(around) * math.tau / around
    radius, heights = waist + (hem - waist) * down**0.6, np.repeat(WAIST - length * down, around, axis=1)
    points = np.stack([radius * np.cos(angle), 0.8 * radius * np.sin(angle), heights], axis=2).reshape(-1, 3)
    ring = np.arange(rings * around).reshape(rings, around)
    ahead = np.roll(ring, -1, axis=1)
    return kit.mesh(
        name, points, np.stack([ring[:-1], ring[1:], ahead[1:], ahead[:-1]], axis=2).reshape(-1, 4).tolist()
    )


def _cape() -> bpy.types.Object:
    def hung(points: np.ndarray) -> np.ndarray:
        down, angle = 0.5 - points[:, 1], 2.4 * points[:, 0]
        radius = 0.11 + 0.3 * np.sqrt(down)
        return np.c_[radius * np.sin(angle), 0.85 * radius * np.cos(angle), NECK - 0.85 * down]

    return kit.reshape(kit.grid("Cape", (33, 41), 1.0), hung)


def _wear(rig: bpy.types.Object, garment: bpy.types.Object, colour: str) -> None:
    kit.smooth(kit.paint(garment, kit.material(garment.name, colour, sheen=0.4)), None)
    kit.group(garment, "Pelvis", lambda x: x[:, 2] > 0)
    kit.parent(rig, garment)
    garment.modifiers.new("Armature", "ARMATURE").object = rig
    top = kit.group(garment, "Top", lambda x: x[:, 2] > x[:, 2].max() - 0.001)
    kit.make("cloth", garment, pin_group=top, warm_up=1.0, friction=0.3, velocity=(0, -SPEED, 0))


def _run(rig: bpy.types.Object) -> None:
    frames = np.arange(1, FRAMES + 2)
    phase = math.tau * frames / STRIDE + 1

    def key(owner: object, name: str, values: np.ndarray) -> None:
        kit.keyframes(owner, name, dict(zip(frames.tolist(), values, strict=True)), linear=True)

    still = np.zeros(len(frames))
    key(rig, "location", np.c_[still, (1 - frames) * SPEED / 24, 0.025 * np.sin(phase) ** 2])
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    key(rig.pose.bones["Pelvis"], "rotation_euler", np.c_[still + 0.15, 0.12 * np.sin(phase), still])
    for side, lag in (("L", 0), ("R", math.pi)):
        swing, bend = -0.3 - 0.55 * np.sin(phase + lag), 0.2 + 1.2 * np.maximum(0, np.cos(phase + lag + 0.5)) ** 2
        key(rig.pose.bones[f"Thigh.{side}"], "rotation_euler", np.c_[swing, still, still])
        key(rig.pose.bones[f"Shin.{side}"], "rotation_euler", np.c_[bend, still, still])
