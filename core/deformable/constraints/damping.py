"""Damping within a constraint."""

from ...compute.jit import inline
from ...compute.vec import Real


@inline
def damped(softness: Real, stretch: Real, lag: Real, h: float) -> tuple[Real, Real]:
    """A spring beside a dashpot: e + lag de/dt = α λ / h², stepped implicitly from the last substep's stretch e.

    Returns the softness that is left for this substep, and the stretch that the dashpot holds. The new stretch is
    the second plus λ times the first.
    """
    free = h / (lag + h)
    return softness * free, stretch * (1 - free)
