"""Cars on a terrain, in the core alone."""

import time
from collections.abc import Iterator

import numpy as np

from ..core.domain import Inputs
from ..core.scene.collider import Collider
from ..core.vehicle import warmup
from ..core.vehicle.settings import Controls
from ..core.vehicle.setup import Path
from ..core.world.world import World
from ..testbeds.vehicle import plain_car, traffic
from .harness import Figure, benchmark, peak_memory, reset_peak_memory

CELLS, SIZE = 224, 336.0  # 100,352 triangles
SECONDS = 10


def _height(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Hills with bumps on them, and level at the start line, y = 0."""
    rough = 0.8 * np.sin(x / 13) * np.cos(y / 11) + 0.04 * np.sin(1.3 * x + 0.4 * y) * np.sin(1.1 * y)
    return rough * np.clip((abs(y) - 4) / 20, 0, 1)


def _terrain() -> Collider:
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(-SIZE / 2, SIZE / 2, CELLS + 1)] * 2))
    corner = (np.arange(CELLS) + (CELLS + 1) * np.arange(CELLS)[:, None]).reshape(-1, 1)
    triangles = corner + np.array([0, 1, CELLS + 2, 0, CELLS + 2, CELLS + 1])
    return Collider("Terrain", np.c_[x, y, _height(x, y)], triangles.reshape(-1, 3))


def _race(count: int) -> Iterator[Figure]:
    warmup.run()
    held, along = reset_peak_memory(), np.linspace(0, 160, 321)
    lanes = 6.0 * (np.arange(count) - count // 2)
    paths = [Path("Lane", np.c_[x + 3 * (1 - np.cos(along / 12)), -along, 0 * along]) for x in lanes]
    cars = [plain_car(at=(x, 0, 0), path=path) for x, path in zip(lanes, paths, strict=True)]
    inputs = Inputs(domains={"vehicle": (Controls(control="DRIVER", speed=12),) * count})
    world = World(traffic(cars, [_terrain()]), inputs)
    world.step()
    began = time.perf_counter()
    stray = max(world.step()["vehicle"]["stray"].max() for _ in range(24 * SECONDS))
    pace = SECONDS / (time.perf_counter() - began)
    name, arrived = "One car" if count == 1 else f"{count} cars", world.frame["vehicle"]["centre"][:, 1].max() < -80
    quality = f"strayed {stray:.2f} m"
    yield Figure(name, pace, "× real time", at_least=50 / count, quality=quality, sound=bool(arrived and stray < 0.5))
    yield Figure(f"{name}, with the terrain", peak_memory() - held, "MB", at_most=300)


@benchmark
def one_car() -> Iterator[Figure]:
    """One driver follows a winding lane over a terrain of 100,000 triangles, for 10 s."""
    return _race(1)


@benchmark
def fifty_cars() -> Iterator[Figure]:
    """Fifty of them, side by side."""
    return _race(50)
