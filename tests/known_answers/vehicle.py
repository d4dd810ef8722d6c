import math

import numpy as np
from driving import drive
from flotsam.core.vehicle.settings import VehicleSettings
from flotsam.testbeds.vehicle import plain_car, road

from . import known_answer

LOSSLESS = {"drag_area": 0.0, "rolling_resistance": 0.0}
TURN = "R = 10 m, wheelbase 2.6 m, track 1.6 m"


@known_answer("Load transfer", "1,500 kg, wheelbase 2.6 m, centre 0.5 m up, braking at 5 m/s²", 1442, "N", 30)
def load_transfer():
    settings = VehicleSettings(mass=1500, **LOSSLESS)
    run = drive(plain_car(settings, speed=30), 4, lambda time: {"speed": 30 - 5 * time}, control="DRIVER")
    return float(run.load[72:, :2].sum(axis=1).mean() - run.load[0, :2].sum())


def _front_angles():
    return np.degrees(drive(plain_car(), 0.1, steering=math.atan(2.6 / 10)).steer[-1])


@known_answer("Ackermann, inner wheel", TURN, 15.78, "°", 0.01)
def inner_wheel():
    return float(_front_angles()[0])


@known_answer("Ackermann, outer wheel", TURN, 13.54, "°", 0.01)
def outer_wheel():
    return float(_front_angles()[1])


@known_answer("Braking distance", "100 km/h, μ = 1, no drag", 39.3, "m", 0.4)
def braking():
    car = plain_car(VehicleSettings(friction=1.0, **LOSSLESS), speed=100 / 3.6)
    return float(-drive(car, 4, ground=[road(friction=1.0)], brake=1).centre[-1, 1])


@known_answer("Gearing", "6,000 rpm, 2.66 × 3.42, wheel radius 0.3 m", 20.72, "m/s", 0.05)
def gearing():
    gears = {"max_rpm": 6000, "gearbox": "MANUAL", "gear_ratios": (2.66,), "differential_ratio": 3.42}
    return float(drive(plain_car(VehicleSettings(**gears, **LOSSLESS), radius=0.3), 10, throttle=1).speed[-1])
