"""A cloth's settings and the material presets. Imports nothing heavy: the panels read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClothSettings:
    solver: str = "XPBD"  # or PBD, MASS_SPRING
    quality: float = 1.0  # scales the number of substeps
    area_density: float = 0.15  # kg/m²
    stretch_stiffness: float = 5000.0  # N/m
    bending_length: float = 0.012  # m
    air_drag: float = 1.0  # 1 is real air
    friction: float = 0.5
    velocity: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m/s, at time zero
    warm_up: float = 0.0  # s of settling before time zero
    self_collision: bool = True
