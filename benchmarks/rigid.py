"""How the rigid-body solver grows with the scene, in the core alone."""

from collections.abc import Iterator

import numpy as np

from ..core.rigid import warmup
from ..core.rigid.setup import Piece, RigidSetup
from ..core.scene.collider import Collider
from ..core.world.setup import Setup
from ..core.world.world import World
from .harness import Figure, benchmark, ms_per_call, peak_memory, reset_peak_memory, stopwatch
from .races.solids import tower_chunks

FRAMES = 120
SPACING = 14.0  # m between towers


@benchmark
def growth() -> Iterator[Figure]:
    """One leaning tower of 1,000 loose chunks collapses, and then ten of them side by side."""
    warmup.run()
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * 200.0
    ground = Collider("Ground", corners, np.array([[0, 1, 2], [0, 2, 3]]), friction=0.6)
    chunks, times = tower_chunks(1.0), []
    for count in (1, 10):
        pieces = [
            Piece(
                "Chunk", each.corners, each.triangles, each.centre + (0, SPACING * tower, 0), density=2400, friction=0.6
            )
            for tower in range(count)
            for each in chunks
        ]
        held, seconds = reset_peak_memory(), stopwatch()
        world = World(Setup({"rigid": RigidSetup(tuple(pieces))}, (ground,)))
        starting = seconds()
        times.append(ms_per_call(world.step, FRAMES))
        heights = world.frame["rigid"]["position"][:, 2]
        quality = f"lowest centre {heights.min():.2f} m, highest {heights.max():.2f} m"
        sound = bool(heights.min() > 0 and 0.5 < heights.max() < 3)
        yield Figure(f"{len(pieces):,} bodies", times[-1], "ms a frame", quality=quality, sound=sound)
    yield Figure("Ten times the bodies", times[1] / times[0], "× the time", at_most=11)
    yield Figure("Setting up 10,000 bodies", starting, "s")
    yield Figure("Memory for 10,000 bodies", peak_memory() - held, "MB", at_most=1000)
