"""A driver weaves through cones along a drawn curve. Keyed controls take over for a handbrake turn."""

from . import kit
from .kit.cars import car

CONES = ((0, -13), (0, -26), (0, -39), (1.6, -62))
PULL, RELEASE = 134, 164  # the frames of the handbrake


def build() -> None:
    kit.timeline(240)
    kit.ground(colour="#8d8e90")
    kit.daylight()
    for x, y in CONES:
        cone = kit.cylinder("Cone", 0.22, 0.7, (x, y, 0.35), sides=12, top_radius=0.03)
        kit.make("rigid", kit.smooth(kit.paint(cone, kit.material("Cone", "#ff6a13"))), density=100)

    weave = [(1.5, 8), (1.5, 0), (-1.5, -13), (1.5, -26), (-1.5, -39), (-1.8, -52), (-1.8, -100)]
    line = kit.path("Racing Line", [(x, y, 0) for x, y in weave])
    body = car("Hatchback", (1.5, 0, 0), velocity=(0, -9, 0), path=line, speed=13, daring=0.8)
    controls = body.flotsam.vehicle
    kit.keyframes(controls, "control", {1: "DRIVER", PULL - 6: "PEDALS"})
    kit.keyframes(controls, "throttle", {PULL: 0.25, RELEASE: 0.6, RELEASE + 10: 1})
    kit.keyframes(controls, "steering", {PULL - 4: 0, PULL + 2: 0.4, RELEASE - 6: 0.5, RELEASE + 10: 0})
    kit.keyframes(controls, "handbrake", {PULL: 0, PULL + 2: 1, RELEASE - 2: 1, RELEASE: 0})

    camera = kit.camera((-10, -12, 3), (0, 0, 0.6), lens=45)
    kit.keyframes(camera, "location", {1: (-6, -11, 1.8), 120: (-8, -66, 2.2), 190: (-7, -76, 3.5)})
    camera.constraints.new("TRACK_TO").target = body
