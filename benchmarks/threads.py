"""What more threads buy."""

import os
from collections.abc import Iterator

from .harness import Figure, benchmark, in_fresh_process
from .races import sheets, solids
from .races.track import Contestant, best_lap

_ROUNDS = 3  # taken in turns, so that a slow spell of the machine does not fall on one count alone


def _scaling(contestant: Contestant, target: float | None = None) -> Iterator[Figure]:
    counts = [count for count in (1, 2, 4, 8, 16) if count <= (os.cpu_count() or 1)]
    rounds = [
        [in_fresh_process(best_lap, contestant, NUMBA_NUM_THREADS=str(count)) for count in counts]
        for _ in range(_ROUNDS)
    ]
    one, *more = (min(laps)._replace(sound=all(lap.sound for lap in laps)) for laps in zip(*rounds, strict=True))
    yield Figure("1 thread", one.ms, "ms a frame", quality=one.quality, sound=one.sound)
    for count, lap in zip(counts[1:], more, strict=True):
        yield Figure(f"{count} threads", lap.ms, "ms a frame", quality=lap.quality, sound=lap.sound)
        yield Figure(f"Gain from {count} threads", one.ms / lap.ms, "×", at_least=target if count == 2 else None)


@benchmark
def drape() -> Iterator[Figure]:
    """The drape race, in Blender."""
    return _scaling(sheets.drape_with_flotsam, 1.6)


@benchmark
def pile() -> Iterator[Figure]:
    """The pile race, in Blender."""
    return _scaling(solids.pile_with_flotsam, 1.6)


@benchmark
def pile_core() -> Iterator[Figure]:
    """The pile race, without Blender's own work on 1,000 objects."""
    return _scaling(solids.pile_with_core, 1.7)
