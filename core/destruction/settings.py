"""What structures are made of. Imports nothing heavy: the panels read it."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Material:
    kind: str = "CONCRETE"  # one of `events.MATERIALS`: what it sounds like and what its debris is
    density: float = 2400.0  # kg/m³
    compression: float = 30e6  # Pa: the stress that a bond can bear
    tension: float = 4e6  # Pa, as measured in bending
    shear: float = 6e6  # Pa
    toughness: float = 60.0  # J/kg: the energy of collision that shatters it
    stiffness: float = 30e9  # Pa: Young's modulus
    reinforcement: float = 0.0  # steel's fraction of the cross-section
    steel_strength: float = 500e6  # Pa, at which that yields
    cross_grain: float = 1.0  # strength and toughness across the grain, over those along it
    crumbling: float = 0.05  # of a chunk's radius: what a blow or a blast grinds off its cracks


SOLID_STEEL = 0.5  # with more reinforcement than this, the steel bears compression too and nothing spalls off it

PRESETS = {
    material.kind: material
    for material in (
        Material(),
        Material("BRICK", 1900.0, 10e6, 0.8e6, 1.2e6, 15.0, 5e9),
        Material("STONE", 2700.0, 100e6, 10e6, 15e6, 70.0, 50e9),
        Material("GLASS", 2500.0, 500e6, 45e6, 45e6, 1.5, 70e9),
        Material("WOOD", 550.0, 40e6, 60e6, 10e6, 250.0, 11e9, cross_grain=0.08),
        Material("PLASTER", 1000.0, 6e6, 2e6, 2e6, 8.0, 4e9),
        replace(Material(), kind="REINFORCED", density=2500.0, reinforcement=0.01),
        Material("STEEL", 7850.0, 355e6, 355e6, 205e6, 100.0, 210e9, 1.0, 355e6, crumbling=0.0),
    )
}
