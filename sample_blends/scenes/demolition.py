"""A tower collapses when the columns along one side are blown."""

import itertools

from . import kit

_STOREYS, _STOREY, _SLAB = 5, 3.0, 0.35
_COLUMNS = (-2.7, 0.0, 2.7)


def build() -> None:
    kit.timeline(216)
    kit.ground(friction=0.8)
    parts = []
    for storey in range(_STOREYS):
        floor = storey * _STOREY
        parts.append(kit.box("Tower", (6.4, 6.4, _SLAB), (0, 0, floor + _STOREY - _SLAB / 2)))
        for x, y in itertools.product(_COLUMNS, _COLUMNS[::2]):
            height = _STOREY - _SLAB / 2  # it reaches into the slab above
            parts.append(kit.box("Column", (0.55, 0.55, height + 0.1 * bool(storey)), (x, y, floor + height / 2)))
    tower = kit.paint(kit.join(*parts), kit.material("Concrete", "#b9b5ad", 0.9, mottle=0.35))
    kit.fracture(tower, chunks=800, levels=1, seed=3, pin_base=True)

    for (x, frame), y in itertools.product(((2.7, 12), (0.0, 18)), _COLUMNS[::2]):
        kit.add("impact", (x - 0.4, y * 0.9, 1.2), frame=frame, radius_min=1.1, radius_max=1.5, push=9)

    kit.daylight()
    kit.camera((13, -33, 8), (4.5, 0, 6.5), lens=32)
