"""A water surface's settings. Imports nothing heavy: the panels read it."""

from dataclasses import dataclass

WATER_DENSITY = 1000.0  # kg/m³
LEAST_DEPTH = 0.001  # m


@dataclass(frozen=True)
class WaterSettings:
    model: str = "DISPERSIVE"  # or NET, FLOW
    depth: float = 2.0  # m, where no ground is modelled
    bed_friction: float = 0.03  # Manning's n, in s/m^⅓; for model FLOW
    border: str = "OPEN"  # or WALL
    calming_time: float = 10.0  # s in which waves lose 95% of their height
    detail: float = 1.0  # cells of the hidden grid for each edge of the mesh
    swell: float = 1.0  # scales the waves that wind raises
    fetch: float = 1000.0  # m of open water upwind
    choppiness: float = 1.0  # 0 gives round crests, 1 those of real water
    foam: float = 1.0  # scales all sources of foam
    foam_life: float = 3.0  # s in which foam thins to 37%
    spray: float = 1.0  # scales the number of drops
    most_drops: int = 100_000  # in the air at once
    flow_attribute: bool = False  # whether the output has the flow, for shaders
    gravity_scale: float = 1.0  # of its waves, and of the pressure that floats things
    # Model NET. A stiffness is the fraction of the error that one pass removes in a step of 1/60 s.
    tension: float = 1.0
    buoyancy: float = 0.01
    buoyancy_length: float = 0.01  # m

    @property
    def has_spray(self) -> bool:
        return self.spray > 0 and self.model != "NET"

    @property
    def decay_rate(self) -> float:
        """Of a wave's height, in 1/s."""
        return 3.0 / self.calming_time
