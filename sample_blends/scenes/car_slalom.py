"""A driver weaves through cones along a drawn curve, and comes back by a handbrake turn."""

from . import kit
from .kit.cars import car

CONES = (-14, -28, -42)  # m along Y
TURN = -64


def build() -> None:
    kit.timeline(260)
    kit.ground(colour="#77787a")
    kit.daylight()
    orange = kit.material("Cone", "#ff6a13")
    for place in ((0, y) for y in CONES), [(2.6, TURN)]:
        for x, y in place:
            cone = kit.cylinder("Cone", 0.22, 0.7, (x, y, 0.35), sides=12, top_radius=0.03)
            kit.make("rigid", kit.smooth(kit.paint(cone, orange)), density=100)

    weave = [(1.5 * (-1) ** number, y, 0) for number, y in enumerate(CONES)]
    hairpin = [(-1.5, TURN + 8, 0), (-1.2, TURN, 0), (2.6, TURN - 3.8, 0), (6.4, TURN, 0), (6.5, TURN + 10, 0)]
    line = kit.path("Racing Line", [(-1, 8, 0), (-1, 0, 0), *weave, *hairpin, (6.5, 10, 0)])
    body = car("Hatchback", (-1, 3, 0), velocity=(0, -9, 0), control="DRIVER", path=line, speed=13, daring=0.85)
    kit.keyframes(body.flotsam.vehicle, "handbrake", {146: 0, 148: 1, 168: 1, 170: 0})

    camera = kit.camera((-10, -12, 3), (0, 0, 0.6), lens=50)
    kit.keyframes(camera, "location", {1: (-8, -10, 2.2), 130: (-9, -68, 3), 200: (-6, -76, 5)})
    watch = camera.constraints.new("TRACK_TO")
    watch.target = body
