"""A vehicle's settings, its controls and the presets. Imports nothing heavy: the panels read it."""

import math
from dataclasses import dataclass, replace

MAX_GEARS = 8
MAX_WHEELS = 32
TORQUE_POINTS = 6


@dataclass(frozen=True)
class VehicleSettings:
    mass: float = 1300.0  # kg, with the wheels and without point loads
    drag_area: float = 0.7  # m²: drag coefficient × frontal area
    flooding_time: float = 20.0  # s in which it fills with water; 0 is never
    jump_dive: float = 0.0  # an assist: the fraction of its weight with which its balance tips it in the air
    # Engine and gears
    peak_torque: float = 180.0  # N·m
    torque_curve: tuple[float, ...] = (0.6, 0.75, 0.93, 1.0, 0.96, 0.82)  # of the peak, from 0 to max_rpm
    max_rpm: float = 6500.0
    gearbox: str = "AUTOMATIC"  # or MANUAL
    gear_ratios: tuple[float, ...] = (3.3, 2.0, 1.4, 1.05, 0.82)
    reverse_ratio: float = 3.2
    differential_ratio: float = 3.9
    differential_lock: float = 0.2  # 0 is open, 1 is locked
    efficiency: float = 0.9
    drive: str = "FRONT"  # or REAR, ALL
    # Brakes and steering
    brake_strength: float = 1.4  # the deceleration in g that the pedal asks for; beyond the grip, wheels lock
    handbrake_strength: float = 2.5  # the force on a rear wheel, as a multiple of the weight that it carries
    max_steering: float = math.radians(36)
    # Suspension
    spring_frequency: float = 1.4  # Hz
    damping_ratio: float = 0.5
    bump_travel: float = 0.12  # m above the modelled height
    droop_travel: float = 0.14  # m below it
    anti_roll_front: float = 0.25  # the bar's stiffness as a fraction of the spring's
    anti_roll_rear: float = 0.15
    # Tyres
    friction: float = 1.8  # with the default ground's 0.5, the geometric mean is 0.95
    cornering_stiffness: float = 16.0  # per radian, as a multiple of the mean weight on a wheel
    rolling_resistance: float = 0.013
    wheel_contact: str = "SPHERE"  # or RAY
    # Driver
    daring: float = 0.65  # the fraction of the grip that the driver uses in bends


@dataclass(frozen=True)
class Controls:
    """What the artist keys. One for each vehicle, in a tuple, under `Inputs.domains["vehicle"]`."""

    control: str = "PEDALS"  # or DRIVER, who works throttle and brake, and steers if there is a path
    throttle: float = 0.0
    brake: float = 0.0
    handbrake: float = 0.0
    steering: float = 0.0  # rad, of an imagined centre wheel; positive is left
    speed: float = 10.0  # m/s that the driver holds; negative is backwards
    gear: int = 1  # -1 is reverse and 0 neutral; an automatic gearbox takes any other as Drive


PRESETS = {
    "HATCHBACK": VehicleSettings(),
    "SPORTS_CAR": VehicleSettings(
        mass=1400.0,
        drag_area=0.6,
        peak_torque=480.0,
        torque_curve=(0.5, 0.7, 0.88, 0.98, 1.0, 0.88),
        max_rpm=7800.0,
        gear_ratios=(2.66, 1.9, 1.45, 1.15, 0.95, 0.8),
        reverse_ratio=2.9,
        differential_ratio=3.42,
        differential_lock=0.45,
        drive="REAR",
        brake_strength=1.7,
        max_steering=math.radians(34),
        spring_frequency=1.9,
        damping_ratio=0.6,
        bump_travel=0.08,
        droop_travel=0.09,
        anti_roll_front=0.5,
        anti_roll_rear=0.3,
        friction=2.6,
        cornering_stiffness=22.0,
        daring=0.68,
    ),
    "OFF_ROADER": VehicleSettings(
        mass=2100.0,
        drag_area=1.4,
        peak_torque=450.0,
        torque_curve=(0.7, 0.9, 1.0, 1.0, 0.9, 0.72),
        max_rpm=5200.0,
        gear_ratios=(4.0, 2.4, 1.55, 1.1, 0.85),
        reverse_ratio=3.8,
        differential_ratio=4.1,
        differential_lock=0.8,
        efficiency=0.85,
        drive="ALL",
        brake_strength=1.3,
        spring_frequency=1.2,
        damping_ratio=0.55,
        bump_travel=0.24,
        droop_travel=0.22,
        anti_roll_front=0.15,
        anti_roll_rear=0.1,
        friction=1.6,
        cornering_stiffness=12.0,
        rolling_resistance=0.02,
        daring=0.55,
    ),
    "TRUCK": VehicleSettings(
        mass=9000.0,
        drag_area=5.0,
        peak_torque=1300.0,
        torque_curve=(0.6, 0.85, 1.0, 1.0, 0.92, 0.75),
        max_rpm=2600.0,
        gear_ratios=(7.0, 4.8, 3.3, 2.35, 1.7, 1.28, 1.0, 0.8),
        reverse_ratio=6.5,
        differential_ratio=4.3,
        differential_lock=0.4,
        efficiency=0.85,
        drive="REAR",
        brake_strength=0.9,
        max_steering=math.radians(42),
        spring_frequency=1.5,
        damping_ratio=0.4,
        bump_travel=0.14,
        droop_travel=0.14,
        anti_roll_front=0.5,
        anti_roll_rear=0.4,
        friction=1.3,
        cornering_stiffness=10.0,
        rolling_resistance=0.008,
        daring=0.45,
    ),
    "TRAILER": VehicleSettings(mass=600.0, drag_area=0.4, brake_strength=0.8, spring_frequency=1.8, damping_ratio=0.4),
}

# m: the wheelbases that each preset suits as it is
WHEELBASES = {
    "TRAILER": (1.5, 3.5),
    "HATCHBACK": (1.8, 4.0),
    "SPORTS_CAR": (1.8, 4.0),
    "OFF_ROADER": (1.8, 4.0),
    "TRUCK": (2.4, 8.0),
}


def preset_for(name: str, wheelbase: float) -> VehicleSettings:
    """The preset, scaled for a toy or a giant so that it moves like the real thing: times go with √size."""
    preset, (shortest, longest) = PRESETS[name], WHEELBASES[name]
    size = wheelbase / min(max(wheelbase, shortest), longest)
    return replace(
        preset,
        mass=preset.mass * size**3,
        drag_area=preset.drag_area * size**2,
        peak_torque=preset.peak_torque * size**3.5,
        differential_ratio=preset.differential_ratio * size**0.5,
        spring_frequency=preset.spring_frequency / size**0.5,
        bump_travel=preset.bump_travel * size,
        droop_travel=preset.droop_travel * size,
    )
