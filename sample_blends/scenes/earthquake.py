"""An earthquake brings down a reinforced building whose ground floor stands on bare columns."""

import itertools

import bpy
import numpy as np

from . import kit

_FRAMES, _STOREYS, _STOREY, _SLAB = 192, 4, 3.0, 0.25
_ALONG, _ACROSS = (-6.0, -2.0, 2.0, 6.0), (-3.0, 3.0)  # m: the lines of columns
_COLUMN, _WALL = 0.34, 0.16  # m thick


def _shaking() -> dict[int, tuple[float, ...]]:
    """Two waves along each axis, which swell to about 1 g and fade."""
    seconds = np.arange(_FRAMES + 1)[:, None] / 24
    waves = (0.5, 0.3, 0.02) * np.sin(seconds * (3.4, 2.9, 9.0)) + (0.035, 0.03, 0.0) * np.sin(
        seconds * (11.0, 13.0, 0.0)
    )
    return {frame: tuple(place) for frame, place in enumerate(waves * np.exp(-(((seconds - 2.2) / 1.1) ** 2)), 1)}


def _member(name: str, size: tuple[float, ...], at: tuple[float, ...], chunks: int) -> bpy.types.Object:
    obj = kit.paint(kit.box(name, size, at), kit.material("Concrete", "#b9b5ad", 0.9, mottle=0.35))
    obj.flotsam.fracture.chunks, obj.flotsam.fracture.seed = chunks, len(bpy.data.objects)
    return obj


def build() -> None:
    kit.timeline(_FRAMES)
    kit.keyframes(kit.ground(friction=0.8), "location", _shaking())
    frame, parapets, clear = [], [], _STOREY - _SLAB
    for storey in range(_STOREYS):
        floor = storey * _STOREY
        frame.append(_member("Building", (13.4, 7.4, _SLAB), (0, 0, floor + _STOREY - _SLAB / 2), 130))
        for x, y in itertools.product(_ALONG, _ACROSS):
            frame.append(_member("Column", (_COLUMN, _COLUMN, clear), (x, y, floor + clear / 2), 7))
            frame[-1].flotsam.fracture.pin_base = storey == 0
        for side in (-1, 1):
            parapets.append(_member("Parapet", (13.4, _WALL, 0.9), (0, side * 3.62, floor + _STOREY + 0.45), 36))
            if storey:
                parapets.append(_member("End Wall", (_WALL, 5.66, clear), (side * 6.0, 0, floor + clear / 2), 40))
    for wall in parapets:
        kit.paint(wall, kit.material("Render", "#c9b497", 0.9, mottle=0.25))
    kit.select(*frame, *parapets)
    bpy.ops.flotsam.fracture(levels=1)
    for member in frame:
        kit.configure(member, "destruction", material="REINFORCED", reinforcement=0.003)
    for wall in parapets:
        kit.configure(wall, "destruction", material="BRICK", strength=2)

    scene = bpy.context.scene
    scene.flotsam.effects.use_dust = scene.flotsam.effects.use_debris = True
    scene.flotsam.effects.dust_amount = 0.4
    scene.cycles.volume_bounces = 2
    kit.wind(1.5, at=(-20, 0, 5))
    kit.daylight()
    kit.camera((19, -29, 6), (0, 0, 5), lens=34)
