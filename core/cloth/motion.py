"""The part of a model that substeps change."""

import numpy as np

from ..deformable.constraints.hexahedra import SHAPE
from ..domain import Arrays
from .model import Model, set_shears


def motion_of(model: Model, has_solids: bool) -> Arrays:
    """A copy of what one span hands to the next."""
    state = {"rows": model.particles.rows, "velocity": model.particles.velocity}
    state |= {"stretches": model.strands.stretches, "bends": model.hinges.stretches}
    state["shears"] = model.trellis.shear[:, 0]
    if has_solids:
        state["drifts"], state["unfolds"] = model.solid.wobbles.drifts, model.solid.hexahedra.unfolds
    if model.solid.hexahedra.yields:
        state["rest_shapes"] = model.solid.hexahedra.values[:, :SHAPE]
    return {name: array.copy() for name, array in state.items()}


def set_motion(model: Model, state: Arrays) -> None:
    model.particles.rows[:], model.particles.velocity[:] = state["rows"], state["velocity"]
    model.strands.stretches[:], model.hinges.stretches[:] = state["stretches"], state["bends"]
    set_shears(model, state["shears"])
    model.solid.wobbles.drifts[:], model.solid.hexahedra.unfolds[:] = state.get("drifts", 0), state.get("unfolds", 0)
    if "rest_shapes" in state:
        model.solid.hexahedra.values[:, :SHAPE] = state["rest_shapes"]


def changing_arrays(model: Model) -> list[np.ndarray]:
    """Views of what one substep hands to the next within a span, besides the particles."""
    arrays = [model.strands.stretches, model.hinges.stretches, model.solid.wobbles.drifts]
    arrays += [model.slow_bending.shifts, model.air.facing, model.air.wind, model.air.pull]
    if len(model.trellis.values):
        arrays += [model.trellis.shear, model.strands.values]
    return arrays + [model.solid.hexahedra.values] * bool(model.solid.hexahedra.yields)
