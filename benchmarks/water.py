"""Water, in the core alone."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.compute.threads import thread_count
from ..core.domain import Inputs
from ..core.rigid.setup import Piece, RigidSetup
from ..core.scene.collider import Collider
from ..core.scene.fields import force_fields
from ..core.scene.trajectory import Trajectory
from ..core.water import warmup
from ..core.water.setup import Vortex, WaterInputs, WaterSetup
from ..core.world import floating_warmup
from ..core.world.setup import Setup
from ..core.world.world import World
from ..testbeds.water import ball, box, pond_of, shaped, terrain
from .harness import Figure, benchmark, peak_memory, reset_peak_memory

FRAMES = 100


def _plough(side: int, inputs: Inputs | None = None) -> tuple[float, float, float]:
    """A ball crosses a pond of 20 m. Returns ms a frame with the set-up, the solver's MB, and the highest wave."""
    pond, (points, triangles) = pond_of(side, 20), ball(0.5, 42)
    hull = Collider("Ball", points + [-8, 0, 0], triangles, moves=True)
    inputs = replace(inputs or Inputs(), colliders=(Trajectory.to(hull.vertices),))
    held, began = reset_peak_memory(), time.perf_counter()
    world = World(Setup({"water": WaterSetup((pond,))}, (hull,)), inputs)
    for frame in range(1, FRAMES + 1):
        world.step(replace(inputs, colliders=(Trajectory.to(hull.vertices + [16 * frame / FRAMES, 0, 0]),)))
    ms = 1000 * (time.perf_counter() - began) / FRAMES
    return ms, peak_memory() - held, float(np.abs(world.frame["water"]["positions/0"][:, 2]).max())


def _timing(name: str, ms: float, wave: float) -> Figure:
    return Figure(name, ms, "ms a frame", quality=f"largest wave {wave:.2f} m", sound=0.01 < wave < 2)


@benchmark
def growth() -> Iterator[Figure]:
    """A ball ploughs through a pond of 20 m, on ever finer meshes."""
    warmup.run()
    million, memory, fine_wave = _plough(1000)
    tenfold, _, tenfold_wave = _plough(810)
    usual, _, wave = min(_plough(256) for _ in range(3))
    yield _timing("65,536 vertices", usual, wave)
    yield _timing("656,100 vertices", tenfold, tenfold_wave)
    yield _timing("1,000,000 vertices", million, fine_wave)
    yield Figure("Ten times the vertices", tenfold / usual, "× the time", at_most=20)
    yield Figure("A million vertices", million / usual, "× the time", at_most=25)
    yield Figure("A million vertices, the solver", memory, "MB", at_most=500)


@benchmark
def weather() -> Iterator[Figure]:
    """The same ball and 65,536 vertices, in a wind of 8 m/s, and with a vortex and a current."""
    warmup.run()
    flow = (WaterInputs((Vortex((0, 4, 0), 1, 1.5),), (0.3, 0)),)
    for name, inputs in (
        ("Swell", Inputs(fields=force_fields({"speed": 8.0}))),
        ("Flow", Inputs(domains={"water": flow})),
    ):
        ms, _, wave = _plough(256, inputs)
        yield _timing(name, ms, wave)


@benchmark
def crates() -> Iterator[Figure]:
    """400 crates fall into a pond of 65,536 vertices and float."""
    floating_warmup.run()
    places = [(0.8 * (x - 10), 0.8 * (y - 10), 0.5 + 0.1 * (x * y % 7)) for x in range(20) for y in range(20)]
    crates = tuple(Piece("Crate", *box((0.4, 0.3, 0.2)), position=place, density=500) for place in places)
    began = time.perf_counter()
    world = World(Setup({"rigid": RigidSetup(crates), "water": WaterSetup((pond_of(256, 20),))}))
    for _ in range(FRAMES):
        world.step()
    ms = 1000 * (time.perf_counter() - began) / FRAMES
    farthest = float(np.abs(world.frame["rigid"]["position"][:, 2]).max())
    yield Figure(
        "400 crates", ms, "ms a frame", quality=f"all within {farthest:.2f} m of the level", sound=farthest < 0.3
    )


def _hills(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.asarray(0.3 * np.sin(x / 3) * np.cos(y / 4))


def _reservoir(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where(x < -8, 2.0, -1.0)


def _flood(side: int, size: float) -> tuple[float, float, np.ndarray]:
    """Returns ms a frame with the set-up, the solver's MB, and the last depths, averaged across the flow."""
    pond = shaped(pond_of(side, size, model="FLOW", border="WALL"), _reservoir)
    ground = terrain(min(side, 257), size + 2, _hills)
    held, began = reset_peak_memory(), time.perf_counter()
    world = World(Setup({"water": WaterSetup((pond,))}, (ground,)))
    for _ in range(FRAMES):
        world.step()
    ms, (x, y, z) = 1000 * (time.perf_counter() - began) / FRAMES, world.frame["water"]["positions/0"].T
    return ms, peak_memory() - held, _profile(x, np.maximum(z - _hills(x, y), 0))


def _profile(x: np.ndarray, depths: np.ndarray) -> np.ndarray:
    return np.asarray(np.histogram(x, 32, weights=depths)[0] / np.histogram(x, 32)[0])


def _anuga(side: int, size: float) -> tuple[float, np.ndarray]:
    """It makes four triangles of a square, so half as many squares across give as many cells."""
    import anuga

    domain = anuga.rectangular_cross_domain(side // 2, side // 2, size, size, origin=(-size / 2, -size / 2))
    domain.set_store(False)
    domain.set_quantity("elevation", _hills)
    domain.set_quantity("stage", lambda x, y: np.maximum(_reservoir(x, y), _hills(x, y)))
    domain.set_quantity("friction", 0.03)
    domain.set_boundary(dict.fromkeys(("left", "right", "top", "bottom"), anuga.Reflective_boundary(domain)))
    domain.set_omp_num_threads(thread_count())
    began = time.perf_counter()
    for _ in domain.evolve(yieldstep=1 / 24, finaltime=FRAMES / 24):
        pass
    depths = domain.quantities["stage"].centroid_values - domain.quantities["elevation"].centroid_values
    return 1000 * (time.perf_counter() - began) / FRAMES, _profile(domain.centroid_coordinates[:, 0], depths)


@benchmark
def flood() -> Iterator[Figure]:
    """2 m of water breaks over hills, in cells of 0.25 m. ANUGA has the same scene and as many cells and threads."""
    warmup.run()
    (usual, _, profile), (million, memory, _) = (
        min((_flood(256, 64) for _ in range(3)), key=lambda each: each[0]),
        _flood(1000, 250),
    )
    peer, peer_profile = _anuga(256, 64)
    apart = float(np.abs(profile - peer_profile).mean() / peer_profile.mean())
    yield Figure(
        "65,536 vertices", usual, "ms a frame", quality=f"depths within {apart:.1%} of ANUGA's", sound=apart < 0.05
    )
    yield Figure("Against ANUGA", peer / usual, "× faster", at_least=5)
    yield Figure("Against waves alone", usual / min(_plough(256)[0] for _ in range(3)), "× the time", at_most=4)
    yield Figure("A million vertices", million / usual, "× the time", at_most=20)
    yield Figure("A million vertices, the solver", memory, "MB", at_most=1000)
