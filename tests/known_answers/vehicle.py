import math

import numpy as np
from driving import drive
from flotsam.core.vehicle.settings import VehicleSettings
from flotsam.testbeds.vehicle import plain_car, road

from . import known_answer

LOSSLESS = {"drag_area": 0.0, "rolling_resistance": 0.0}
TURN = "R = 10 m, wheelbase 2.6 m, track 1.6 m"
QUALITY = (1, 2, 4), "Quality"


@known_answer(
    "Load transfer", "1,500 kg, wheelbase 2.6 m, centre 0.5 m up, braking at 5 m/s²", 1442.3, "N", *QUALITY, margin=0.02
)
def load_transfer(n, fps):
    """m a h / L leaves out the spin of the wheels, which have 3% of the mass at ⅔ of the height."""
    settings = VehicleSettings(mass=1500, **LOSSLESS)
    run = drive(
        plain_car(settings, speed=30), 4, lambda time: {"speed": 30 - 5 * time}, control="DRIVER", fps=fps, quality=n
    )
    return float(run.load[3 * fps :, :2].sum(axis=1).mean() - run.load[0, :2].sum())


def _front_angles(n, fps):
    return np.degrees(drive(plain_car(), 0.1, steering=math.atan(2.6 / 10), fps=fps, quality=n).steer[-1])


@known_answer("Ackermann, inner wheel", TURN, 15.781, "°", *QUALITY, label="self-check")
def inner_wheel(n, fps):
    return float(_front_angles(n, fps)[0])


@known_answer("Ackermann, outer wheel", TURN, 13.536, "°", *QUALITY, label="self-check")
def outer_wheel(n, fps):
    return float(_front_angles(n, fps)[1])


@known_answer("Braking distance", "100 km/h, μ = 1, no drag", 39.327, "m", *QUALITY)
def braking(n, fps):
    car = plain_car(VehicleSettings(friction=1.0, **LOSSLESS), speed=100 / 3.6)
    return float(-drive(car, 4, ground=[road(friction=1.0)], brake=1, fps=fps, quality=n).centre[-1, 1])


@known_answer("Gearing", "6,000 rpm, 2.66 × 3.42, wheel radius 0.3 m", 20.72, "m/s", *QUALITY)
def gearing(n, fps):
    gears = {"max_rpm": 6000, "gearbox": "MANUAL", "gear_ratios": (2.66,), "differential_ratio": 3.42}
    car = plain_car(VehicleSettings(**gears, **LOSSLESS), radius=0.3)
    return float(drive(car, 10, throttle=1, fps=fps, quality=n).speed[-1])
