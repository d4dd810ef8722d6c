"""What a vehicle reports of itself. A bake keys each reading as a custom property, such as `flotsam_rpm`."""

PREFIX = "flotsam_"
CAR_READINGS = {
    "speed": "Along the nose, in m/s",
    "rpm": "Of the engine",
    "gear": "-1 is reverse and 0 is neutral",
    "throttle": "0 to 1",
    "brake": "0 to 1",
    "steering": "Of an imagined centre wheel, in radians. Positive is left",
    "stray": "The distance from the path, in m",
    "worst_stray": "The largest since the driver joined the path",
}
WHEEL_READINGS = {
    "load": "The ground's push on the tyre, in N",
    "slip": "The speed of the tread over the ground, in m/s",
    "slip_angle": "Between where the wheel points and where it goes, in radians",
    "skid": "0 to 1: how dark a mark it leaves",
}
