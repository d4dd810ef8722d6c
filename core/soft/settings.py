"""A soft body's settings and presets. Imports nothing heavy: the panels read it."""

from dataclasses import dataclass

MOST_CELLS = 20_000


@dataclass(frozen=True)
class SoftSettings:
    stiffness: float = 1e5  # Pa: Young's modulus
    poisson: float = 0.45
    yield_strain: float = 0.0  # 0 is elastic
    damping: float = 0.4  # of the critical, for its slowest wobble
    rolling_resistance: float = 0.06
    stiffening: float = 10.0  # what a painted weight of 1 multiplies the stiffness by
    cells: int = 400  # about this many in its lattice

    @property
    def shear_modulus(self) -> float:
        return self.stiffness / (2 * (1 + self.poisson))

    @property
    def volume_modulus(self) -> float:
        """λ + μ: what the stable neo-Hookean energy needs to match linear elasticity."""
        return self.shear_modulus / (1 - 2 * self.poisson)


# The settings above, then the density in kg/m³. Sheet metal stands for a hollow shell, as a solid that crushes alike.
PRESET_FIELDS = ("stiffness", "poisson", "yield_strain", "damping")
PRESETS = {
    "JELLY": (2e4, 0.48, 0.0, 0.08, 1050.0),
    "FLESH": (6e4, 0.47, 0.0, 0.4, 1000.0),
    "FOAM": (3e4, 0.1, 0.0, 0.2, 50.0),
    "RUBBER": (1e6, 0.48, 0.0, 0.06, 1100.0),
    "CLAY": (1e6, 0.45, 0.02, 1.0, 1700.0),
    "SHEET_METAL": (3e6, 0.0, 0.02, 0.3, 200.0),
}
