"""Makes a rigid piece into a chassis: its mass, its balance, and the room that its wheels take."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.convex_parts import convex_parts
from ..remembered import remembered
from ..rigid.setup import Piece
from .fitting import Layout, Wheel
from .settings import VehicleSettings
from .tuning import BODYWORK_FRICTION, CLEARANCE, INERTIA_FRACTION, MOST_HULLS

_DETAILED = 8000  # triangles, beyond which a body is simplified before its hulls are found
_CELLS = 40  # along its length


class PointLoad(NamedTuple):
    position: np.ndarray  # (3,) m, at time zero
    mass: float  # kg


def usual_centre(layout: Layout, body: np.ndarray) -> np.ndarray:
    """Where an empty car with these vertices balances: just ahead of the middle, and low enough to slide, not roll."""
    hubs, heights = layout.hubs, body @ layout.axes[2]
    ground = float((hubs[:, 2] - layout.radii).mean())
    height = np.clip(0.38 * (heights.max() - ground), 0.25 * layout.track, 0.36 * layout.track)
    return np.array([layout.balance, hubs[:, 1].mean(), ground + height]) @ layout.axes


def chassis_piece(
    body: Piece,
    layout: Layout,
    settings: VehicleSettings,
    centre: np.ndarray | None = None,
    loads: Sequence[PointLoad] = (),
    trim: Sequence[np.ndarray] = (),
) -> Piece:
    """`centre` is that of the empty car, and `trim` has the points of each further part that collides: world space."""
    rotation, origin = Rotation.from_quat(body.orientation, scalar_first=True).as_matrix(), np.asarray(body.position)
    vertices = body.vertices @ rotation.T + origin
    centre = usual_centre(layout, np.concatenate([vertices, *trim])) if centre is None else centre
    masses = np.array([settings.mass, *(load.mass for load in loads)])
    places = np.array([centre, *(load.position for load in loads)])
    balance = masses @ places / masses.sum()  # Σ m x / Σ m

    tyres = [drum(wheel, wheel.hub, wheel.radius) for wheel in layout.wheels]
    squares = np.ptp(np.concatenate([vertices, *tyres]) @ layout.axes.T, axis=0) ** 2
    inertia = layout.axes.T @ np.diag(INERTIA_FRACTION * settings.mass * (squares.sum() - squares) / 12) @ layout.axes
    second_moment = (places - balance).T * masses @ (places - balance)
    inertia += np.trace(second_moment) * np.eye(3) - second_moment

    guards = [_guard(wheel, layout.axes[2], settings.bump_travel) for wheel in layout.wheels]
    shell = [hull @ rotation.T + origin for hull in body.hulls or _body_hulls(body.vertices, body.triangles)]
    hulls = [*guards, *(_off_the_road(points, layout) for points in (*shell, *trim))]
    return replace(
        body,
        hulls=tuple((points - origin) @ rotation for points in hulls),
        mass=float(masses.sum()),
        centre=(balance - origin) @ rotation,
        inertia=rotation.T @ inertia @ rotation,
        friction=BODYWORK_FRICTION,
        air_drag=0.0,  # it has its drag area
        flooding_time=settings.flooding_time,
    )


@remembered
def _body_hulls(vertices: np.ndarray, triangles: np.ndarray) -> list[np.ndarray]:
    if len(triangles) > _DETAILED:  # merge the vertices in each cell of a grid
        cells = ((vertices - vertices.min(axis=0)) * (_CELLS / np.ptp(vertices, axis=0).max())).astype(int)
        keys = np.ravel_multi_index(tuple(cells.T), (_CELLS + 1,) * 3)
        _, kept, merged = np.unique(keys, return_index=True, return_inverse=True)
        vertices, triangles = vertices[kept], merged[triangles]
        triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    return convex_parts(vertices, triangles, MOST_HULLS)


def _off_the_road(points: np.ndarray, layout: Layout) -> np.ndarray:
    """Mud flaps, and a body that is modelled down to the ground, must not drag the car to a halt."""
    up = layout.axes[2]
    lowest = (layout.hubs[:, 2] - (1 - CLEARANCE) * layout.radii).mean()
    return points + np.maximum(lowest - points @ up, 0)[:, None] * up


def _guard(wheel: Wheel, up: np.ndarray, travel: float) -> np.ndarray:
    """The part of a wheel that the road never reaches. It meets walls, and carries a car that lies on its side."""
    rise = 0.1 * wheel.radius + min(travel, wheel.radius) / 2
    return drum(wheel, wheel.hub + up * rise, wheel.radius - rise)


def drum(wheel: Wheel, centre: np.ndarray, radius: float, sides: int = 12) -> np.ndarray:
    first = np.cross(wheel.axle, np.eye(3)[np.argmin(abs(wheel.axle))])
    first /= np.linalg.norm(first)
    angles = 2 * np.pi * np.arange(sides)[:, None] / sides
    ring = centre + radius * (np.cos(angles) * first + np.sin(angles) * np.cross(wheel.axle, first))
    return np.concatenate([ring - wheel.axle * wheel.width / 2, ring + wheel.axle * wheel.width / 2])
