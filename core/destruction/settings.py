"""What structures are made of. Imports nothing heavy: the panels read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Material:
    kind: str = "CONCRETE"  # one of `events.MATERIALS`: what it sounds like and what its debris is
    density: float = 2400.0  # kg/m³
    compression: float = 30e6  # Pa: the stress that a bond can bear
    tension: float = 4e6  # Pa, as measured in bending
    shear: float = 6e6  # Pa
    toughness: float = 60.0  # J/kg: the energy of collision that shatters it


PRESETS = {
    material.kind: material
    for material in (
        Material(),
        Material("BRICK", 1900.0, 10e6, 0.8e6, 1.2e6, 15.0),
        Material("STONE", 2700.0, 100e6, 10e6, 15e6, 70.0),
        Material("GLASS", 2500.0, 500e6, 45e6, 45e6, 1.5),
        Material("WOOD", 550.0, 40e6, 60e6, 10e6, 250.0),
        Material("PLASTER", 1000.0, 6e6, 2e6, 2e6, 8.0),
    )
}
