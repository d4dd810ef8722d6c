"""The pressure of wind and water on a structure's outer faces."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..domain import Inputs
from ..fracture.structure import WORLD
from ..geometry.runs import starts_of
from ..geometry.surface import area_vectors, norms, sum_by, unit
from ..ports.medium import Liquid, Medium, meet
from ..ports.solids import Solid, Solids
from ..scene.air import Air
from .graph import Graph
from .tuning import LEEWARD_PRESSURE, WINDWARD_PRESSURE

_SIDES = 6


class Exposure:
    """Each piece has a *facet* for each of the six axis directions: the sum of the outer faces nearest to that
    direction.
    """

    def __init__(self, graph: Graph, solids: Solids, bonded: np.ndarray, liquids: Sequence[Liquid]) -> None:
        self._graph, self._solids, self._bonded, self._liquids = graph, solids, bonded, liquids

    def forces(self, inputs: Inputs, time: float) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Pieces, points on them in the rest frame, and N in world space. None in still air."""
        air = Air(inputs.fields, time)
        if not (air.blows or self._liquids):
            return None
        (pieces, rest, areas), bodies = self._facets, self._solids.bodies
        body = self._solids.pieces.body[pieces]
        rotation = Rotation.from_quat(bodies.orientation[body], scalar_first=True)
        arms, areas = rotation.apply(rest - bodies.rest_centre[body]), rotation.apply(areas)
        points, normals = bodies.centre[body] + arms, unit(areas)
        velocities = bodies.velocity[body] + np.cross(bodies.spin[body], arms)

        def dynamic(medium: Medium, flow: np.ndarray) -> np.ndarray:
            onto = -np.einsum("ij,ij->i", flow, normals)
            return np.asarray(
                0.5 * medium.density * norms(flow) * abs(onto) * np.where(onto > 0, WINDWARD_PRESSURE, LEEWARD_PRESSURE)
            )

        pressure = (
            dynamic(air, air.velocities(points) - velocities) * self._air_drag if air.blows else np.zeros(len(rest))
        )
        for liquid in self._liquids:
            depth, cover, flow = liquid.sample(points + normals * liquid.resolution)
            depth += normals[:, 2] * liquid.resolution
            meets = np.array([meet(liquid, solid) for solid in self._objects[0]])[self._objects[1]]
            still = liquid.density * norms(inputs.gravity) * depth
            pressure += (still + dynamic(liquid, flow - velocities)) * (meets & (depth > 0) & (cover > 0.5))
        return pieces, rest, -areas * pressure[:, None]

    @cached_property
    def _objects(self) -> tuple[list[Solid], np.ndarray]:
        """One solid of each object, and each facet's place among those."""
        solids, pieces = self._solids.solids, self._facets[0]
        _, firsts, which = np.unique(np.array([each.uid for each in solids])[pieces], True, True)
        return [solids[piece] for piece in pieces[firsts]], which

    @cached_property
    def _air_drag(self) -> np.ndarray:
        return np.array([solid.air_drag for solid in self._objects[0]])[self._objects[1]]

    @cached_property
    def _facets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their pieces, centres and area vectors: those of all faces, less those of the bonds."""
        graph, pieces, solids = self._graph, self._solids.pieces, [self._solids.solids[each] for each in self._bonded]
        firsts = starts_of([len(each.vertices) for each in solids])
        triangles = np.concatenate([each.triangles + first for each, first in zip(solids, firsts, strict=False)])
        corners = np.concatenate([each.vertices for each in solids])[triangles]
        owners = np.repeat(self._bonded, [len(each.triangles) for each in solids])
        rotation = Rotation.from_quat(pieces.orientation[owners], scalar_first=True)
        areas = rotation.apply(area_vectors(corners))
        centres = rotation.apply(corners.mean(axis=1)) + pieces.position[owners]

        real = np.flatnonzero(np.isfinite(graph.limits[:, 0]))
        inner = real[graph.ends[real, 1] != WORLD]
        faces = graph.normal * graph.area[:, None]
        signs = np.concatenate([np.ones(len(areas)), -np.ones(len(real) + len(inner))])
        owners = np.concatenate([owners, graph.ends[real, 0], graph.ends[inner, 1]])
        areas = np.concatenate([areas, faces[real], -faces[inner]])
        centres = np.concatenate([centres, graph.face_centre[real], graph.face_centre[inner]])
        axis = abs(areas).argmax(axis=1)
        facet, count = _SIDES * owners + 2 * axis + (areas[np.arange(len(axis)), axis] > 0), _SIDES * len(graph.mass)
        sizes = np.bincount(facet, signs * norms(areas), count)
        kept = np.flatnonzero(sizes > 0.02 * np.repeat(graph.volume, _SIDES) ** (2 / 3))
        moments = sum_by(facet, centres * (signs * norms(areas))[:, None], count)[kept]
        return kept // _SIDES, moments / sizes[kept, None], sum_by(facet, areas * signs[:, None], count)[kept]
