"""Keeps the wind off cloth that stands behind colliders, behind other cloth, or behind itself."""

import math

import numpy as np

from ..deformable.contact.obstacles import ColliderView
from ..domain import Span
from ..geometry.boxes import no_box
from ..geometry.surface import norms
from ..scene.air import Air
from ..scene.effectors import make_effectors
from ..scene.wake import block_by_colliders, block_by_triangles, box_of, exposure_at, wake_around
from .air import EXPOSURE
from .fabric import Fabric
from .model import Model
from .net import Net

_SAMPLES = 64  # particles of a cloth at which the wind's direction is taken


def shelter(fabric: Fabric, net: Net, model: Model, view: ColliderView, origin: np.ndarray, frame: Span) -> np.ndarray:
    """Sets the exposure of each particle for a frame. Returns the box that each cloth has looked at."""
    boxes, exposure = np.array([no_box()] * len(fabric.cloths)), model.air.wind[:, EXPOSURE]
    exposure[:] = 1
    if not make_effectors(frame.after.fields).blows:
        return boxes
    air, points = Air(frame.after.fields, frame.time), model.particles.rows[: net.count, :3] + origin
    for number, cloth in enumerate(fabric.cloths):
        own = slice(*net.starts[number : number + 2])
        winds = air.velocities(points[own][:: len(points[own]) // _SAMPLES + 1])
        mean = winds.mean(axis=0)
        if not (cloth.settings.shelter and (speed := math.hypot(*mean))):
            continue
        wake = wake_around(points[own], mean / speed)
        boxes[number] = box_of(wake)
        block_by_triangles(wake, points, net.triangles)
        if len(numbers := view.numbers_in(boxes[number])):
            chosen = np.bincount(numbers, minlength=len(view.colliders.members)) > 0
            block_by_colliders(wake, view.colliders.mesh, chosen, boxes[number])
        steadiness = speed / norms(winds).mean()  # a whirl has no upwind side
        exposure[own] = 1 - cloth.settings.shelter * steadiness * (1 - exposure_at(wake, points[own]))
    return boxes
