"""How destruction grows with the number of chunks."""

from collections.abc import Iterator

import bpy
import numpy as np
from scipy.spatial import ConvexHull

from .. import register
from ..addon.session import session_of
from ..core.destruction import structure_warmup
from ..core.destruction.actors import first_actors
from ..core.destruction.setup import Breakable, DestructionSetup, Impact
from ..core.fracture.build import structure_of
from ..core.fracture.settings import FractureSettings
from ..core.rigid.setup import Piece, RigidSetup
from ..core.scene.collider import Collider
from ..core.world.setup import Setup
from ..core.world.world import World
from ..sample_blends.scenes import kit
from ..testbeds.destruction import block
from .harness import Figure, benchmark, in_fresh_process, ms_per_call, peak_memory, reset_peak_memory

_CHUNKS_A_METRE = 100
_BLAST_TIME = 0.5  # s
_QUIET_FRAMES, _FRAMES = 11, 72


def _blown_wall(chunks: int) -> Setup:
    """A wall 3 m high with a blast every 5 m. A larger one is longer, so that its chunks fare the same."""
    length = chunks / _CHUNKS_A_METRE
    wall = block("Wall", (length, 0.4, 3.0), (0, 0, 0))
    settings = FractureSettings(chunks=chunks)
    cut = structure_of(wall.vertices + (length / 2, 0, 1.5), wall.triangles, settings, pin_base=True)
    pieces = []
    for (points,) in cut.hulls():
        hull = ConvexHull(points)
        a, b, c = points[hull.simplices].swapaxes(0, 1)
        faces_out = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1, keepdims=True) > 0
        pieces.append(Piece("Wall", points, np.where(faces_out, hull.simplices, hull.simplices[:, ::-1]), density=2400))
    places = np.arange(2.5, length, 5.0)
    impacts = tuple(Impact("Impact", _BLAST_TIME, (x, -0.6, 1.0), 2.0, 1.8, 2.2, 1.0, 6.0) for x in places)
    domains = {
        "rigid": RigidSetup(tuple(pieces), *first_actors(len(pieces), cut.bonds)),
        "destruction": DestructionSetup((Breakable("Wall", np.arange(len(pieces))),), cut.bonds, impacts),
    }
    ground = block("Ground", (1000, 1000, 10), (0, 0, 0))
    return Setup(domains, (Collider("Ground", ground.vertices - (0, 0, 5), ground.triangles),))


@benchmark
def blown_wall() -> Iterator[Figure]:
    """A pinned concrete wall of Voronoi chunks is blown open every 5 m; three seconds, without Blender."""
    structure_warmup.run()
    times = []
    for chunks in (1000, 10_000):
        setup = _blown_wall(chunks)
        held = reset_peak_memory()
        world = World(setup)
        start = world.frame["rigid"]["position"]
        standing = ms_per_call(world.step, _QUIET_FRAMES)
        times.append(ms_per_call(world.step, _FRAMES))
        fallen = (world.frame["rigid"]["position"] != start).any(axis=1).mean()
        quality = f"{fallen:.0%} of the chunks came loose"
        yield Figure(f"{chunks:,} chunks, standing", standing, "ms a frame")
        yield Figure(f"{chunks:,} chunks, breaking", times[-1], "ms a frame", quality=quality, sound=fallen > 0.3)
    yield Figure("10,000 chunks against 1,000", times[1] / times[0], "times", at_most=11)
    yield Figure("The solver's memory at 10,000 chunks", peak_memory() - held, "MB", at_most=1000)


def _packed_wall(chunks: int) -> tuple[float, float, float]:
    """The ms a frame in Blender and in the solver alone, and Blender's peak MB."""
    register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    structure_warmup.run()
    kit.timeline(_QUIET_FRAMES + _FRAMES + 1)
    kit.ground(1000)
    length, scene = chunks / _CHUNKS_A_METRE, bpy.context.scene
    wall = kit.configure(kit.box("Wall", (length, 0.4, 3.0), (length / 2, 0, 1.5)), "fracture", packed=True)
    kit.fracture(wall, chunks=chunks, levels=1, pin_base=True)
    for x in np.arange(2.5, length, 5.0):
        kit.add("impact", (x, -0.6, 1.0), frame=_QUIET_FRAMES + 1, damage=2, radius_min=1.8, radius_max=2.2)
    scene.frame_set(_QUIET_FRAMES + 1)
    frames = iter(range(_QUIET_FRAMES + 2, scene.frame_end + 1))
    played, memory = ms_per_call(lambda: scene.frame_set(next(frames)), _FRAMES), peak_memory()
    shot = session_of(scene).shot
    assert shot
    world = World(shot.setup, shot.first_inputs)
    ms_per_call(world.step, _QUIET_FRAMES)
    return played, ms_per_call(world.step, _FRAMES), memory


@benchmark
def packed_chunks() -> Iterator[Figure]:
    """The same wall as one object of packed chunks, played in Blender."""
    (few, _, _), (many, core, memory) = (in_fresh_process(_packed_wall, chunks) for chunks in (1000, 10_000))
    yield Figure("1,000 chunks", few, "ms a frame")
    yield Figure("10,000 chunks", many, "ms a frame")
    yield Figure("10,000 chunks against the solver alone", many / core, "times", at_most=1.3)
    yield Figure("10,000 chunks against 1,000", many / few, "times", at_most=11)
    yield Figure("Blender's memory at 10,000 chunks", memory, "MB", at_most=1500)
