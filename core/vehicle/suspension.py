"""Springs, dampers, anti-roll bars and bump stops. A wheel has no weight of its own: it follows the ground."""

from ..compute.jit import inline, routine
from ..compute.vec import dot
from ..rigid.constraints.scalar import SolverBodies
from .contact import contact_velocity, exchange
from .ground import LEAST_FACING
from .records import Record, get

# As multiples of the weight that the wheel carries at rest:
DAMPER_LIMIT = 6.0  # a real damper's valve opens, or every kerb would throw the car
STOP_LIMIT = 60.0  # and a real tyre squashes
SQUASH = 0.2  # wheel radii of a kerb that the tyre swallows once the stop is reached, and that would else throw the car
STOP_RECOVERY = 0.1  # the share of an overshoot that is undone in a substep
FASTEST_RECOVERY = 2.0  # wheel radii a second
SLOWEST_DROP, FASTEST_DROP = 3.0, 15.0  # wheel radii a second


@inline
def spring_force(wheel: Record, opposite: Record) -> float:
    """k (L_rest − (L_hit − R)), where the rest length holds the preload, plus the bar."""
    squeeze = min(wheel.lift, wheel.highest) - wheel.seat
    twist = squeeze - (min(opposite.lift, opposite.highest) - opposite.seat)
    return wheel.preload + wheel.stiffness * squeeze + wheel.bar_stiffness * twist


@inline
def dropped(wheel: Record, step: float) -> float:
    """The lift after a substep with nothing beneath: the spring extends as fast as the damper lets it."""
    speed = wheel.spring_force / max(wheel.damping, 1e-30)
    speed = min(max(speed, SLOWEST_DROP * wheel.radius), FASTEST_DROP * wheel.radius)
    return max(min(wheel.lift, wheel.highest) - speed * step, wheel.lowest)


@routine
def solve_spring(bodies: SolverBodies, wheel: Record, step: float) -> None:
    """The ground pushes along its normal, by as much as balances the wheel along its strut.

    On a kerb's edge the traction carries part of the load, which is how a driven wheel climbs it.
    """
    normal, inverse_mass, facing = get(wheel.normal), wheel.inverse_mass[2], wheel.facing
    parting = (
        dot(contact_velocity(bodies, wheel), normal) - inverse_mass * wheel.normal_impulse
    )  # without this wheel's own push
    resistance = (wheel.damping + step * wheel.stiffness) / facing
    lifting = wheel.traction[0] * wheel.lean[0] + wheel.traction[1] * wheel.lean[1]
    bearing = max(facing + lifting / max(wheel.normal_impulse, 1e-300), LEAST_FACING)  # strut force over normal force
    sprung = step * (wheel.spring_force - resistance * parting) / (bearing + step * resistance * inverse_mass)
    sprung = min(sprung, step * (wheel.spring_force + DAMPER_LIMIT * wheel.preload) / bearing)

    gap = (wheel.highest - wheel.lift) * facing
    least_parting = -gap / step if gap > 0 else min(-gap * STOP_RECOVERY / step, FASTEST_RECOVERY * wheel.radius)
    least_parting -= min(wheel.run_in, max(gap + SQUASH * wheel.radius * facing, 0.0) / step)
    stopped = min((least_parting - parting) / inverse_mass, STOP_LIMIT * wheel.preload * step)

    impulse = max(sprung, stopped, 0.0)
    exchange(bodies, wheel, normal * (impulse - wheel.normal_impulse))
    wheel.normal_impulse = impulse
