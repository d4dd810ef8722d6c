"""A cloth's settings and the material presets. Imports nothing heavy: the panels read it."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class ClothSettings:
    solver: str = "XPBD"  # or PBD, MASS_SPRING
    quality: float = 1.0  # scales the number of substeps
    area_density: float = 0.15  # kg/m²
    stretch_stiffness: float = 5000.0  # N/m
    shear_stiffness: float = 40.0  # N/m
    bending_length: float = 0.019  # m
    stiffening: float = 4.0  # what a painted weight of 1 multiplies the three above by
    density: float = 600.0  # kg/m³ of its fibres and the air in them, which decides whether it floats
    rope_density: float = 0.02  # kg/m, of loose edges
    damping: float = 1.0  # within the material; 1 is like fabric
    air_drag: float = 1.0  # 1 is real air
    gravity_scale: float = 1.0
    friction: float = 0.5
    velocity: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m/s, at time zero
    warm_up: float = 0.0  # s of settling before time zero
    self_collision: bool = True
    thickness: float = 0.0  # m; 0 is chosen from the mesh
    sewing: bool = True  # a loose edge between two faces is a seam, not a rope
    fitting_time: float = 0.5  # s in which seams close and shrinking and pressure set in, from the warm-up's start
    shrink: float = 0.0  # fraction of every length; negative grows
    pressure: float = 0.0  # Pa above the air outside
    pin_strength: float = 1.0  # multiplies the pin weights
    tear_strain: float = 0.0  # 0 never tears
    attach: bool = True  # touching borders are sewn, small parts ride along, and a solidified part is one sheet
    use_proxy: bool = True
    proxy_spacing: float = 0.0  # m; 0 makes a proxy only where the mesh is denser than the fabric can use
    rest_from_uvs: bool = False  # it is unstrained as `Cloth.pattern` has it, and flat
    fold_angle: float = 0.0  # rad, of `Cloth.folds`; 0 is as modelled
    layer: int = 0  # where two cloths cross, the higher one belongs outside
    shelter: float = 1.0  # how much of the wind is kept from it by what stands upwind
    subframe_keys: int = 3  # at most, between two frames
    keep_volume: bool = False
    max_distance: float = 0.0  # m from the animation; 0 is any
    use_backstop: bool = False
    backstop: float = 0.0  # m behind the animated surface
    inertia: float = 1.0  # the fraction of its pins' accelerations that it feels
    # At a painted weight of 1:
    mass_factor: float = 4.0
    bending_factor: float = 3.0  # of the bending length
    painted_friction: float = 1.0


KEYED_MATERIAL = ("stretch_stiffness", "shear_stiffness", "bending_length", "damping", "air_drag")


class Tailoring(NamedTuple):
    """What was made of a cloth's mesh."""

    vertices: int  # that are simulated
    sewn: int = 0  # vertices
    riders: int = 0
    shells: int = 0
    loose: int = 0  # parts that no pin holds; without pins, all but the largest


@dataclass(frozen=True)
class Material:
    """The fields of `ClothSettings` that a preset sets."""

    area_density: float
    stretch_stiffness: float
    shear_stiffness: float
    bending_length: float


MATERIALS = {
    "SILK": Material(0.04, 500.0, 4.0, 0.011),
    "COTTON": Material(0.15, 5000.0, 40.0, 0.019),
    "WOOL": Material(0.28, 3000.0, 40.0, 0.016),
    "DENIM": Material(0.45, 15000.0, 200.0, 0.023),
    "LEATHER": Material(0.9, 20000.0, 7000.0, 0.035),
    "RUBBER": Material(0.5, 300.0, 100.0, 0.013),
}
