"""Lays the islands out and measures the passes that they need. Each job is serial, so two threads take one each."""

from ...compute.jit import kernel, routine
from ...compute.threads import parallel_for
from ...ports.bodies import Bodies
from ..collision.pairs import Pairs
from .batches import Plan, is_planned, is_roomy, plan_tasks
from .graph import Graph
from .passes import Stacks, measure_effort, measure_slenderness

_FEW_CONTACTS = 256  # less work is not worth waking a thread for


@kernel
def plan_step(plan: Plan, graph: Graph, pairs: Pairs, bodies: Bodies, stacks: Stacks, first_result: int) -> bool:
    """False if the plan is too small; its counts then say what is needed."""
    items = 2 if graph.found[0] > _FEW_CONTACTS else 1
    parallel_for(_take_jobs, items, (items, plan, graph, pairs, bodies, stacks, first_result))
    for body in range(len(graph.root)):
        if graph.root[body] == body and is_planned(graph, body):
            plan.islands[graph.islands[body].row] = graph.islands[body]
    return is_roomy(plan)


@routine
def _take_jobs(
    item: int, items: int, plan: Plan, graph: Graph, pairs: Pairs, bodies: Bodies, stacks: Stacks, first_result: int
) -> None:
    if item == 0:
        plan_tasks(plan, graph, pairs.links, bodies.centre, first_result)
    if item == items - 1:
        measure_slenderness(graph, pairs.manifolds, bodies, stacks)
        measure_effort(graph, bodies.mass, stacks.weighed)
