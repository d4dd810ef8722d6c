"""Measures a car as it is modelled: its wheels, its trim, its balance and its path."""

from collections.abc import Iterator, Sequence

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...core.errors import FlotsamError
from ...core.vehicle.fitting import WheelMesh, as_trailer, fit_wheels
from ...core.vehicle.setup import Path
from ..objects import role_of
from ..properties.vehicle import NOSE_AXES
from .checks import check_scale
from .mesh import local_positions, mesh_triangles, world_positions
from .paths import read_path

MOST_TRIM = 16  # parts that collide


class CarModel:
    def __init__(
        self,
        chassis: Object,
        wheels: Sequence[Object],
        nose: str,
        depsgraph: Depsgraph,
        metres: float,
        is_trailer: bool,
    ) -> None:
        self.chassis, self._depsgraph, self._metres = chassis, depsgraph, metres
        check_scale(chassis)
        self.body = self._points(chassis)
        if not chassis.evaluated_get(depsgraph).data.polygons:
            raise FlotsamError(f'"{chassis.name}" has no faces, so it has no shape. Model the body in it.')
        meshes = [
            WheelMesh(wheel.name, self._points(wheel), mesh_triangles(wheel.evaluated_get(depsgraph).data))
            for wheel in wheels
        ]
        self.layout = fit_wheels(chassis.name, meshes, self.body.mean(axis=0), self._direction(nose), is_trailer)
        # Cloth, and whatever else has a role, is not trim.
        parts = [obj for obj in _plain_descendants(chassis, wheels) if obj.type == "MESH" and not obj.hide_render]
        parts = [obj for obj in parts if obj.users_collection and obj.data.polygons]
        self.trim = sorted(parts, key=lambda obj: -obj.dimensions.length)[:MOST_TRIM]
        if is_trailer:
            self.layout = as_trailer(self.layout, np.concatenate([self.body, *self.trim_points()]))

    def points_forward(self, nose: str) -> bool:
        return bool(abs(self._direction(nose) @ self.layout.axes[0]) > 0.5)

    def likely_nose(self) -> str:
        """Of the two axes that lie along the car, the one nearer to the world's -Y, or else to its +X."""
        along = sorted(NOSE_AXES, key=lambda nose: abs(self._direction(nose) @ self.layout.axes[0]))[-2:]
        return max(along, key=lambda nose: self._direction(nose) @ (0.1, -1, 0))

    def has_longer_tail(self) -> bool:
        """A trailer's drawbar reaches farther from its wheels than its rear end does."""
        ahead, hubs = np.concatenate([self.body, *self.trim_points()]) @ self.layout.axes[0], self.layout.hubs[:, 0]
        return bool(hubs.min() - ahead.min() > 1.1 * (ahead.max() - hubs.max()))

    def trim_points(self) -> list[np.ndarray]:
        return [points for part in self.trim if len(points := self._points(part)) > 2]

    def centre_of_mass(self) -> np.ndarray | None:
        """A copy of a car may still point at the original's empty, and then balances as the original does."""
        marker = self.chassis.flotsam.vehicle.centre_of_mass
        if marker is None or not marker.users_collection:
            return None
        if role_of(marker.parent) != "VEHICLE":
            return self.origin(marker)
        return (self._matrix(self.chassis) @ np.array(marker.matrix_parent_inverse @ marker.matrix_basis))[:3, 3]

    def origin(self, obj: Object) -> np.ndarray:
        return world_positions(obj, np.zeros((1, 3)), self._matrix(obj))[0]

    def path(self, obj: Object, warnings: list[str]) -> Path:
        return read_path(obj, self.chassis, self._matrix(obj), warnings)

    def _direction(self, nose: str) -> np.ndarray:
        direction = self._matrix(self.chassis)[:3, :3] @ NOSE_AXES[nose]
        return direction / np.linalg.norm(direction)

    def _points(self, obj: Object) -> np.ndarray:
        return world_positions(obj, local_positions(obj.evaluated_get(self._depsgraph).data), self._matrix(obj))

    def _matrix(self, obj: Object) -> np.ndarray:
        return np.diag([self._metres] * 3 + [1]) @ np.array(self._placed(obj))

    def _placed(self, obj: Object) -> Matrix:
        """Blender does not update the matrix of a disabled object."""
        if obj.visible_get() or obj.constraints or obj.parent_type != "OBJECT":
            return obj.evaluated_get(self._depsgraph).matrix_world
        socket = self._placed(obj.parent) @ obj.matrix_parent_inverse if obj.parent else Matrix()
        return socket @ obj.matrix_basis


def _plain_descendants(obj: Object, wheels: Sequence[Object]) -> Iterator[Object]:
    for child in obj.children:
        if role_of(child) == "NONE" and child not in wheels:
            yield child
            yield from _plain_descendants(child, wheels)
