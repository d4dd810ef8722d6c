"""Shows a pond's drops as a point cloud, with the attribute "velocity" for motion blur."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, NodeSocket, NodeTree, Object

from ...core.water.arcs import Arcs, arcs_of
from ..blender.materials import Shader
from ..blender.nodes import Graph
from ..objects import SPRAY_MARK
from ..read.stage import Stage
from ..stored.seals import seal
from .effects.tables import own_jointly, present_rows, seconds_now, show_table, timed_table
from .live_objects import LiveTable, only_for_preview
from .writer import Bake, Moment

_COLOUR = (0.92, 0.96, 1.0, 1.0)


class SprayWriter:
    def __init__(self, stage: Stage, obj: Object, number: int) -> None:
        self._stage, self.obj, self._names = stage, obj, (f"spray/{number}", f"drops/{number}")
        self.table = LiveTable(stage.scene, f"{obj.name} Spray Preview", _live_tree)

    def show(self, moment: Moment) -> None:
        drops = moment.before["water"][self._names[0]] / np.float32(self._stage.metres)
        places, velocities = drops[:, 0], drops[:, 1]
        if moment.fraction:
            before, after = moment.frames.steps[moment.index : moment.index + 2]
            places = places + velocities * ((after.time - before.time) * moment.fraction)
        self.table.show({"position": places, "velocity": velocities, "size": drops[:, 2, 0]})

    def bake(self, bake: Bake) -> None:
        count = bake.count + (bake.clock.loop.fade if bake.clock.loop else 0)
        frames, times, metres = _Drops(bake, self._names, count), bake.frames.times()[:count], bake.stage.metres
        arcs = arcs_of(frames, times, 1 + max(int(numbers.max(initial=-1)) for _, numbers in frames))
        if loop := bake.clock.loop:
            arcs = _looped(arcs, times[loop.first], times[loop.first + loop.period], times[loop.first + loop.fade // 2])
        if not len(arcs.start):
            return
        columns = {name: each if name in ("start", "end") else each / metres for name, each in arcs._asdict().items()}
        name, graph, material = f"{self.obj.name} Spray", Graph("Flotsam Spray"), _material()
        mesh, now = timed_table(bake, name, columns), seconds_now(graph, bake)
        age = graph.math("SUBTRACT", now, graph.attribute("start"))
        eased = graph.vector("MULTIPLY", graph.attribute("ease", "FLOAT_VECTOR"), age)
        pull = graph.vector("ADD", graph.attribute("pull", "FLOAT_VECTOR"), eased)
        gained, later = (graph.vector("MULTIPLY", each, age) for each in (pull, graph.vector("ADD", pull, eased)))
        mean = graph.vector("ADD", graph.attribute("launch", "FLOAT_VECTOR"), gained)
        moved = {"Geometry": present_rows(graph, "POINT", now), "Offset": graph.vector("MULTIPLY", mean, age)}
        pace = graph.math(
            "DIVIDE", graph.math("SUBTRACT", seconds_now(graph, bake, 0.5), now), bake.stage.frame_time / 2
        )
        velocity = graph.vector("MULTIPLY", graph.vector("ADD", mean, later), pace)
        rows = graph.store(graph.out("GeometryNodeSetPosition", moved), "velocity", velocity, "FLOAT_VECTOR")
        spray = show_table(bake, name, mesh, tree := _as_drops(graph, rows, material))
        spray[SPRAY_MARK] = True
        own_jointly(bake, [self.obj], [material, mesh, tree, spray])


class _Drops(Sequence[tuple[np.ndarray, np.ndarray]]):
    """Frames may be on the disk, so they are fetched one at a time."""

    def __init__(self, bake: Bake, names: tuple[str, str], count: int) -> None:
        self._frames, self._names, self._count = bake.frames, names, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:  # type: ignore[override]
        water = self._frames[range(self._count)[index]]["water"]
        return water[self._names[0]], water[self._names[1]]


def _looped(arcs: Arcs, begins: float, ends: float, handover: float) -> Arcs:
    """The drops of one period, from the middle of the fade on. Those after the seam also come a period earlier."""
    period = ends - begins
    own = Arcs(*(each[(arcs.start >= handover) & (arcs.start < handover + period)] for each in arcs))
    late = Arcs(*(each[own.end > ends] for each in own))
    return Arcs(
        *map(np.concatenate, zip(own, late._replace(start=late.start - period, end=late.end - period), strict=True))
    )


def _as_drops(graph: Graph, rows: NodeSocket, material: Material) -> NodeTree:
    points = graph.out("GeometryNodeMeshToPoints", {"Mesh": rows, "Radius": graph.attribute("size")})
    return graph.finish(graph.out("GeometryNodeSetMaterial", {"Geometry": points, "Material": material}))


def _live_tree() -> NodeTree:
    graph = Graph(".Flotsam Spray")
    return _as_drops(graph, graph.source, only_for_preview(_new_material("Flotsam Spray Preview")))


def _material() -> Material:
    """The file's own, with whatever the artist has made of it, or a new one."""
    material = next((each for each in bpy.data.materials if SPRAY_MARK in each and not each.library), None)
    if material is None:
        material = _new_material("Flotsam Spray")
        material[SPRAY_MARK] = True
        seal(material)
    return material


def _new_material(name: str) -> Material:
    """Each point stands for many real drops, which scatter more light than they let through."""
    surface = {"Base Color": _COLOUR, "Roughness": 0.15, "IOR": 1.333, "Transmission Weight": 0.3}
    return Shader(name).finish(surface, _COLOUR)
