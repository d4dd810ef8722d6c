"""Flotsam at its default settings and its peers, on the same scenes, timed as the artist waits for them."""

from collections.abc import Iterator

from ..harness import Figure, benchmark
from ..harness.measuring import measured_apart
from . import joints, sheets, solids, wake
from .track import Contestant, Lap, best_lap


def _race(ours: Contestant, peers: dict[str, Contestant], target: float, unit: str = "ms a frame") -> Iterator[Figure]:
    """The target is for the ratio to the first peer."""
    laps = {}
    for name, contestant in {"Flotsam": ours, **peers}.items():
        laps[name], figure = _timed(name, contestant, unit)
        yield figure
    for place, name in enumerate(peers):
        yield Figure(f"Against {name}", laps[name].ms / laps["Flotsam"].ms, "×", at_least=None if place else target)


def _timed(name: str, contestant: Contestant, unit: str) -> tuple[Lap, Figure]:
    lap, peak = measured_apart(best_lap, contestant)
    judged = name.startswith("Flotsam")  # a peer's quality is shown, and not held to our limits
    return lap, Figure(name, lap.ms, unit, quality=f"{lap.quality}; {peak:,.0f} MB", sound=lap.sound or not judged)


@benchmark
def hang() -> Iterator[Figure]:
    """A sheet of 10,000 vertices swings from one edge for 2 s, with no collisions."""
    peers = {"XPBD node": sheets.hang_with_node, "Cloth modifier": sheets.hang_with_modifier}
    return _race(sheets.hang_with_flotsam, peers, target=10)


@benchmark
def drape() -> Iterator[Figure]:
    """A sheet of 10,000 vertices falls over a ball onto the floor for 2 s, with self collision."""
    return _race(sheets.drape_with_flotsam, {"Cloth modifier": sheets.drape_with_modifier}, target=22)


@benchmark
def drape_core() -> Iterator[Figure]:
    """Without Blender: the same with 2,500 vertices, since Rapier needs seconds a frame for 10,000."""
    return _race(sheets.drape_with_core, {"Rapier": sheets.drape_with_rapier}, target=1)


@benchmark
def pile() -> Iterator[Figure]:
    """A leaning tower of 1,000 loose convex chunks collapses for 5 s."""
    yield from _race(solids.pile_with_flotsam, {"Rigid Body World": solids.pile_with_blender}, target=15)
    core, core_figure = _timed("Flotsam, without Blender", solids.pile_with_core, "ms a frame")
    rapier, rapier_figure = _timed("Rapier, without Blender", solids.pile_with_rapier, "ms a frame")
    yield from (core_figure, rapier_figure, Figure("Against Rapier", rapier.ms / core.ms, "×", at_least=3))


@benchmark
def chains() -> Iterator[Figure]:
    """Without Blender: 50 chains of 20 links of 1 kg, each with a weight of 1,000 kg, swing from the level for 5 s."""
    return _race(joints.chains_with_core, {"Rapier's multibody joints": joints.chains_with_rapier}, target=1)


@benchmark
def waves() -> Iterator[Figure]:
    """A ball ploughs through a surface of 65,536 vertices for 100 frames."""
    return _race(wake.with_flotsam, {"Dynamic Paint": wake.with_dynamic_paint}, target=2.5)


@benchmark
def fracture() -> Iterator[Figure]:
    """A cube is cut into 1,000 chunks. The peer makes bare geometry; Flotsam also makes objects, UVs and bonds."""
    return _race(solids.cut_with_flotsam, {"manifold3d": solids.cut_with_manifold}, target=1.4, unit="ms")
