"""A run for the figure, and clothes to run in."""

import math

import bpy
import numpy as np

from .looks import material, paint, smooth
from .roles import group, keyframes, make
from .shapes import grid, parent, reshape

NECK = 1.475  # m above the ground


def cape(counts: tuple[int, int] = (33, 41), length: float = 0.85) -> bpy.types.Object:
    def hung(points: np.ndarray) -> np.ndarray:
        down, angle = 0.5 - points[:, 1], 2.4 * points[:, 0]
        radius = 0.11 + 0.3 * np.sqrt(down)
        return np.c_[radius * np.sin(angle), 0.85 * radius * np.cos(angle), NECK - length * down]

    return reshape(grid("Cape", counts, 1.0), hung)


def wear(rig: bpy.types.Object, garment: bpy.types.Object, colour: str, speed: float) -> bpy.types.Object:
    """Hangs it from its top edge."""
    smooth(paint(garment, material(garment.name, colour, sheen=0.4)), None)
    group(garment, "Pelvis", lambda x: x[:, 2] > 0)
    parent(rig, garment)
    garment.modifiers.new("Armature", "ARMATURE").object = rig
    top = group(garment, "Top", lambda x: x[:, 2] > x[:, 2].max() - 0.001)
    return make("cloth", garment, pin_group=top, warm_up=1.0, friction=0.3, velocity=(0, -speed, 0))


def run(rig: bpy.types.Object, last: int, stride: int, speed: float | np.ndarray) -> None:
    """From where it stands, along -Y. `stride` is in frames.

    `speed` is in m/s: one number, or one for each frame up to `last` + 1.
    """
    frames = np.arange(1, last + 2)
    phase = math.tau * frames / stride + 1

    def key(owner: object, name: str, values: np.ndarray) -> None:
        keyframes(owner, name, dict(zip(frames.tolist(), values, strict=True)), linear=True)

    still = np.zeros(len(frames))
    gone = (np.cumsum(still + speed) - (still + speed)[0]) / 24
    key(rig, "location", np.array(rig.location) + np.c_[still, -gone, 0.025 * np.sin(phase) ** 2])
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    key(rig.pose.bones["Pelvis"], "rotation_euler", np.c_[still + 0.15, 0.12 * np.sin(phase), still])
    for side, lag in (("L", 0), ("R", math.pi)):
        swing, bend = -0.3 - 0.55 * np.sin(phase + lag), 0.2 + 1.2 * np.maximum(0, np.cos(phase + lag + 0.5)) ** 2
        key(rig.pose.bones[f"Thigh.{side}"], "rotation_euler", np.c_[swing, still, still])
        key(rig.pose.bones[f"Shin.{side}"], "rotation_euler", np.c_[bend, still, still])
        if f"Arm.{side} 0" in rig.pose.bones:
            key(
                rig.pose.bones[f"Arm.{side} 0"],
                "rotation_euler",
                np.c_[0.75 * np.sin(phase + lag) - 0.25, still, still],
            )
            rig.pose.bones[f"Arm.{side} 1"].rotation_euler.x = -1.2
