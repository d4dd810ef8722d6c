"""How the rigid-body solver grows with the scene, in the core alone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.rigid import warmup
from ..core.rigid.setup import RigidSetup
from ..core.world import Setup, World
from .harness import Figure, benchmark, ms_per_call, peak_memory, reset_peak_memory, stopwatch
from .races.solids import tower_setup

FRAMES = 120
SPACING = 14.0  # m between towers


@benchmark
def growth() -> Iterator[Figure]:
    """One leaning tower of 1,000 loose chunks collapses, and then ten of them side by side."""
    warmup.run()
    one = tower_setup(1.0)
    tower, times = one.domains["rigid"], []
    assert isinstance(tower, RigidSetup)
    for count in (1, 10):
        offsets = [(0, SPACING * (number - (count - 1) / 2), 0) for number in range(count)]
        pieces = [replace(each, position=np.add(each.position, by)) for by in offsets for each in tower.pieces]
        held, seconds = reset_peak_memory(), stopwatch()
        world = World(Setup({"rigid": RigidSetup(tuple(pieces))}, one.colliders))
        starting = seconds()
        times.append(ms_per_call(world.step, FRAMES))
        heights = world.frame["rigid"]["position"][:, 2]
        quality = f"lowest centre {heights.min():.2f} m, highest {heights.max():.2f} m"
        sound = bool(heights.min() > 0 and 0.5 < heights.max() < 3)
        yield Figure(f"{len(pieces):,} bodies", times[-1], "ms a frame", quality=quality, sound=sound)
    yield Figure("Ten times the bodies", times[1] / times[0], "× the time", at_most=12)
    yield Figure("Setting up 10,000 bodies", starting, "s")
    yield Figure("Memory for 10,000 bodies", peak_memory() - held, "MB", at_most=1000)
