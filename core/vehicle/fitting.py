"""Finds hubs, radii, axles and the car's own axes from the wheels' faces, in world space."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import FlotsamError
from ..geometry.surface import unit
from ..remembered import remembered
from .settings import MAX_WHEELS
from .tuning import TONGUE_WEIGHT

SMALLEST_RADIUS = 1e-3  # m
CLEARLY_ROUND = 0.08  # how far a wheel's faces must favour one axis for that to count as its axle
_ANGLES = np.linspace(0, 2 * np.pi, 96, endpoint=False).reshape(6, -1) + 0.01  # in batches, to bound the memory
_AROUND = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=-1)


class WheelMesh(NamedTuple):
    name: str
    vertices: np.ndarray  # (n, 3) m
    triangles: np.ndarray  # (t, 3)


@dataclass(frozen=True)
class Wheel:
    name: str = field(compare=False)
    hub: np.ndarray  # (3,) m, at time zero
    axle: np.ndarray  # (3,) unit, towards the car's left; a wheel may be modelled turned or cambered
    radius: float  # m
    width: float  # m


@dataclass(frozen=True)
class Layout:
    axes: np.ndarray  # (3, 3) rows: forward, left and up, at time zero
    wheels: tuple[Wheel, ...]
    tip: np.ndarray | None = None  # (3,) m: the front end of a trailer

    @property
    def is_trailer(self) -> bool:
        return self.tip is not None

    @cached_property
    def hubs(self) -> np.ndarray:
        """(wheels, 3) along the car's axes, from the world's origin."""
        return np.array([wheel.hub for wheel in self.wheels]) @ self.axes.T

    @cached_property
    def radii(self) -> np.ndarray:
        return np.array([wheel.radius for wheel in self.wheels])

    @cached_property
    def axles(self) -> np.ndarray:
        """The number of each wheel's axle, counted from the nose."""
        ahead = self.hubs[:, 0]
        order = np.argsort(-ahead, kind="stable")
        numbers = np.empty(len(order), int)
        numbers[order] = np.r_[0, np.cumsum(-np.diff(ahead[order]) > self.radii.min())]
        return numbers

    @cached_property
    def steered(self) -> np.ndarray:
        """The first axle steers, and so does any other in the front third. A trailer's do only if it is a wagon."""
        ahead = self.hubs[:, 0]
        if self.tip is not None and (self.axles.max() == 0 or np.ptp(ahead) < self.tip @ self.axes[0] - ahead.max()):
            return np.zeros(len(ahead), bool)
        return (self.axles == 0) | (ahead > ahead.max() - 0.34 * np.ptp(ahead))

    @cached_property
    def rests_on_hitch(self) -> bool:
        return not self.steered.any()

    @cached_property
    def pivot(self) -> float:
        """How far forward the line lies about which the car turns: the middle of the fixed axles."""
        return float(self.hubs[~self.steered, 0].mean())

    @cached_property
    def wheelbase(self) -> float:
        if self.tip is not None and self.rests_on_hitch:
            return max(float(self.tip @ self.axes[0]) - self.pivot, float(self.radii.max()))
        return float(self.hubs[self.axles == 0, 0].mean()) - self.pivot

    @cached_property
    def balance(self) -> float:
        """How far forward a usual car has its centre of mass. One with more axles carries more at the back."""
        if self.rests_on_hitch:
            return self.pivot + TONGUE_WEIGHT * self.wheelbase
        return self.pivot + (0.53 if self.axles.max() == 1 else 0.42) * self.wheelbase

    @cached_property
    def track(self) -> float:
        return float(np.ptp(self.hubs[:, 1]))


@remembered
def fit_wheels(
    name: str, meshes: Sequence[WheelMesh], body_centre: np.ndarray, nose: np.ndarray, is_trailer: bool = False
) -> Layout:
    """The wheels decide the car's axes. `nose` only says which end is the front, unless the wheels are balls."""
    least, kind = (2, "trailer") if is_trailer else (4, "vehicle")
    if not least <= len(meshes) <= MAX_WHEELS:
        raise FlotsamError(
            f'"{name}" has {len(meshes)} wheels, and a {kind} needs {least} to {MAX_WHEELS}, each a separate object. '
            f"Select the wheels, then the body, and click Make {kind.title()}."
        )
    surfaces = [_Surface(mesh) for mesh in meshes]
    hubs, radii = np.array([surface.centre for surface in surfaces]), np.zeros(len(surfaces))
    up = np.array([0.0, 0.0, 1.0])
    for _ in range(4):  # the axes place the hubs, and the hubs the axes
        up = _plane_normal(name, hubs - radii[:, None] * up, up, nose if is_trailer else None)
        if (body_centre - hubs.mean(axis=0)) @ up < -radii.max() < 0:  # it lies on its roof
            up = -up
        left = _across(surfaces, hubs, up, nose)
        wheels = tuple(surface.wheel(left) for surface in surfaces)
        hubs, radii = np.array([wheel.hub for wheel in wheels]), np.array([wheel.radius for wheel in wheels])

    heights = hubs @ up - radii
    misses = abs(heights - np.median(heights))
    if misses.max() > radii.min():
        raise FlotsamError(
            f'"{wheels[misses.argmax()].name}" does not stand on the same ground as the other wheels of "{name}". '
            "If it is a spare or trim, deselect it and parent it to the body."
        )
    layout = Layout(np.array([np.cross(left, up), left, up]), wheels)
    if layout.track < 0.5 * radii.min():
        raise _in_one_line(name)
    if not is_trailer and (layout.axles.max() == 0 or layout.steered.all()):
        raise FlotsamError(
            f'The wheels of "{name}" are all on one axle. Place some ahead of the others, or click Make Trailer.'
        )
    return layout


def as_trailer(layout: Layout, points: np.ndarray) -> Layout:
    """`points` are those of its body and trim. The hitch is taken to be at their front end."""
    ahead = points @ layout.axes[0]
    front = points[ahead >= ahead.max() - 0.01 * np.ptp(ahead)] @ layout.axes.T
    middle = (front.min(axis=0) + front.max(axis=0)) / 2
    return replace(layout, tip=np.array([ahead.max(), *middle[1:]]) @ layout.axes)


class _Surface:
    """A wheel's faces, weighted by area so that fine detail counts for no more than its size."""

    def __init__(self, mesh: WheelMesh) -> None:
        self.name = mesh.name
        corners = np.asarray(mesh.vertices, float)[mesh.triangles]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1)
        if not SMALLEST_RADIUS**2 < areas.sum() < np.inf:
            raise self._no_size()
        self.points = np.asarray(mesh.vertices, float)[np.unique(mesh.triangles)]
        weights = areas / areas.sum()
        self.centre = weights @ corners.mean(axis=1)
        # The second moment of a triangle is (Σ pᵢ pᵢᵀ + (Σ pᵢ)(Σ pᵢ)ᵀ) / 12.
        arms = corners - self.centre
        arms = np.concatenate([arms, arms.sum(axis=1, keepdims=True)], axis=1)
        second_moment = np.einsum("t,tci,tcj->ij", weights, arms, arms, optimize=True)
        facing = (normals.T / np.maximum(areas, 1e-300)) @ normals
        # A fat wheel may spread alike along all axes, or face alike along them, but never both.
        self.roundness, self.axis = max(_odd_axis(second_moment), _odd_axis(facing), key=lambda found: found[0])

    def wheel(self, left: np.ndarray) -> Wheel:
        lean = self.axis @ left
        axle = self.axis * np.sign(lean) if self.roundness > CLEARLY_ROUND and 0.6 < abs(lean) < 0.9999 else left
        first = unit(np.cross(axle, np.eye(3)[np.argmin(abs(axle))]))
        plane = np.array([first, np.cross(axle, first)])
        flat, along = (self.points - self.centre) @ plane.T, (self.points - self.centre) @ axle
        # The outline alone places the hub: spokes, valves and brakes would pull a mean aside.
        outline = flat[np.unique([(directions @ flat.T).argmax(axis=1) for directions in _AROUND])]
        if len(outline) < 3:
            raise self._no_size()
        fitted = np.linalg.lstsq(np.c_[2 * outline, np.ones(len(outline))], (outline**2).sum(axis=1), rcond=None)[0]
        radius = float(np.percentile(np.linalg.norm(outline - fitted[:2], axis=1), 80))
        if radius < SMALLEST_RADIUS or np.ptp(outline, axis=0).min() < 0.5 * radius:
            raise FlotsamError(f'The wheel "{self.name}" is not round seen from the side. Stand it up like the others.')
        hub = self.centre + fitted[:2] @ plane + axle * (along.min() + along.max()) / 2
        return Wheel(self.name, hub, axle, radius, max(float(np.ptp(along)), 0.2 * radius))

    def _no_size(self) -> FlotsamError:
        return FlotsamError(f'The wheel "{self.name}" has no size. Give it faces, and a scale that is not zero.')


def _odd_axis(moments: np.ndarray) -> tuple[float, np.ndarray]:
    """The axis whose moment differs from two alike ones, and by how much."""
    values, vectors = np.linalg.eigh(moments / np.trace(moments))
    below, above = np.diff(values)
    return float(abs(below - above)), vectors[:, 0 if below > above else 2]


def _plane_normal(name: str, points: np.ndarray, side: np.ndarray, nose: np.ndarray | None) -> np.ndarray:
    """With a `nose`, the points may be on one axle."""
    _, sizes, axes = np.linalg.svd(points - points.mean(axis=0))
    normal = axes[2]
    if sizes[1] < max(0.02 * sizes[0], SMALLEST_RADIUS):
        if nose is None or sizes[0] < SMALLEST_RADIUS or abs(axes[0, 2]) > 0.9:
            raise _in_one_line(name)
        normal = np.cross(nose, axes[0])
        normal = unit(normal if abs(normal[2]) > 0.7 else side - axes[0] * (side @ axes[0]))
    return normal if normal @ side >= 0 else -normal


def _in_one_line(name: str) -> FlotsamError:
    return FlotsamError(f'The wheels of "{name}" are in one line. Place them on both sides of the body.')


def _across(surfaces: list[_Surface], centres: np.ndarray, up: np.ndarray, nose: np.ndarray) -> np.ndarray:
    """The direction of the car's left."""
    level = np.eye(3) - np.outer(up, up)
    votes = sum(surface.roundness * np.outer(surface.axis, surface.axis) for surface in surfaces) / len(surfaces)
    values, vectors = np.linalg.eigh(level @ votes @ level)
    asked = np.cross(up, nose)
    left = vectors[:, 2] if values[2] > CLEARLY_ROUND / 2 else asked
    if np.linalg.norm(left) < 1e-6:
        left = np.linalg.svd(centres - centres.mean(axis=0))[2][1]
    left = unit(left)

    # Wheels may be modelled turned, so the lines from each to its opposite decide.
    offsets = centres[None] - centres[:, None]
    squareness = (offsets @ left) / np.maximum(np.linalg.norm(offsets, axis=2), 1e-12)
    pairs = [
        offsets[row, other] for row, other in enumerate(squareness.argmax(axis=1)) if squareness[row, other] > 0.85
    ]
    left = unit(level @ np.sum(pairs, axis=0)) if pairs else left
    return left if left @ asked >= 0 else -left
