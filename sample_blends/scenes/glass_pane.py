"""A thrown stone shatters a pane of glass."""

from . import kit
from .kit.shapes import link

_WIDTH, _HEIGHT, _SILL = 1.2, 1.5, 0.5
_HIT = (0.1, 0.0, 1.35)


def build() -> None:
    kit.timeline(72)
    kit.ground()
    glass = kit.material("Glass", "#d7ecf0", roughness=0.0)
    glass.node_tree.nodes["Principled BSDF"].inputs["Transmission Weight"].default_value = 1.0
    middle = _SILL + _HEIGHT / 2
    pane = kit.paint(kit.box("Pane", (_WIDTH, 0.008, _HEIGHT), (0, 0, middle)), glass)
    pane.flotsam.fracture.focus_object = link("Point of Impact", None, _HIT)
    kit.fracture(pane, chunks=220, levels=1, pattern="RADIAL", seed=4)
    pane.flotsam.destruction.material = "GLASS"

    # An anchor in each bar of the frame holds the shards that reach into it.
    wood, top = kit.material("Frame", "#f1ede4"), _SILL + _HEIGHT
    bars = [((0.08, 0.08, top), (side * (_WIDTH / 2 + 0.04), 0, top / 2)) for side in (-1, 1)]
    bars += [((_WIDTH, 0.08, 0.08), (0, 0, _SILL - 0.04)), ((_WIDTH + 0.16, 0.08, 0.08), (0, 0, top + 0.04))]
    for size, at in bars:
        kit.paint(kit.box("Frame", size, at), wood)
        kit.add("anchor", at).scale = [side / 2 + 0.1 for side in size]

    stone = kit.ball("Stone", (0.16, 0.13, 0.12), (_HIT[0], 3.0, _HIT[2] - 0.05), detail=2)
    kit.paint(stone, kit.material("Stone", "#6f6a64", 0.9))
    kit.make("rigid", stone, density=2700, velocity=(0, -10, 1.6), spin=(6, 2, 0), material="STONE")

    kit.daylight()
    kit.camera((2.6, -3.6, 1.5), (0, -0.4, 1.0), lens=36)
