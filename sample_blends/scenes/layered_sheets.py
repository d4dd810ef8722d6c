"""Three sheets fall over a ball, one on the other."""

from . import kit

COLOURS = {"Lower": "#e0a526", "Middle": "#2a7f8e", "Upper": "#c8423b"}


def build() -> None:
    kit.timeline(72)
    kit.ground()
    ball = kit.ball("Ball", 0.3, (0, 0, 0.3), detail=4)
    kit.make("collider", kit.smooth(kit.paint(ball, kit.material("Stone", "#d8d4cc"))))

    for layer, (name, colour) in enumerate(COLOURS.items()):
        size = 1.7 - 0.3 * layer
        sheet = kit.grid(f"{name} Sheet", round(size / 0.024), size, (0, 0, 0.8 + 0.3 * layer), (0.05, 0, 0.55 * layer))
        kit.make("cloth", kit.smooth(kit.paint(sheet, kit.material(name, colour, sheen=0.3)), None))
        sheet.modifiers.new("Subdivision", "SUBSURF").render_levels = 1

    kit.daylight()
    kit.camera((1.6, -1.9, 1.25), (0, 0, 0.38))
