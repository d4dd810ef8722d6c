"""A figure in mid-stride runs in a cape and a layered skirt. The warm-up dresses it from the rig's rest pose."""

import math

import bpy
import numpy as np

from . import kit
from .kit.figure import mannequin, skeleton
from .kit.running import cape, run, wear

FRAMES, STRIDE, SPEED = 72, 18, 3.5  # STRIDE is in frames, SPEED in m/s
WAIST = 1.09  # m above the ground


def build() -> None:
    kit.timeline(FRAMES)
    kit.ground(collider=False)
    rig = skeleton()
    body = mannequin(rig)
    head = kit.smooth(kit.ball("Head", (0.08, 0.09, 0.11), (0, -0.01, 1.6)), None)
    kit.group(kit.paint(head, body.data.materials[0]), "Pelvis", lambda x: x[:, 2] > -1)
    kit.make("collider", kit.join(body, head), friction=0.3)
    wear(rig, _skirt("Underskirt", 0.135, 0.52, 0.3), "#f3ead3", SPEED)
    wear(rig, _skirt("Overskirt", 0.145, 0.38, 0.3), "#167c80", SPEED)
    wear(rig, cape(), "#b3261e", SPEED)
    run(rig, FRAMES, STRIDE, SPEED)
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
