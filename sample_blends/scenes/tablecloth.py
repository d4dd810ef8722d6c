"""A checked cloth falls over a round table."""

import numpy as np

from . import kit

TOP = 0.75  # m


def build() -> None:
    kit.timeline(72)
    kit.ground()
    table = kit.join(
        kit.cylinder("Table", 0.55, 0.04, (0, 0, TOP - 0.02), sides=64),
        kit.cylinder("Leg", 0.05, TOP - 0.08, (0, 0, TOP / 2), sides=16),
        kit.cylinder("Foot", 0.28, 0.04, (0, 0, 0.02), top_radius=0.2),
    )
    kit.make("collider", kit.smooth(kit.paint(table, kit.material("Wood", "#6b4426", roughness=0.5))))

    cloth = kit.grid("Tablecloth", 77, 1.7, (0.02, 0, TOP + 0.3), (0.06, 0.04, 0.3))
    check = 4 * 1.7 / 76
    across, along = kit.stripes(0, check), kit.stripes(1, check)
    kit.paint(cloth, kit.material("Linen", "#f4efe4", sheen=0.3))
    kit.paint(cloth, kit.material("Pink", "#dd8f86", sheen=0.3), lambda x: np.logical_xor(across(x), along(x)))
    kit.paint(cloth, kit.material("Red", "#b8322c", sheen=0.3), lambda x: across(x) & along(x))
    kit.make("cloth", kit.smooth(cloth, None))

    kit.daylight()
    kit.camera((2.0, -2.3, 1.6), (0, 0, 0.58))
