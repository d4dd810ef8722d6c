"""In a see-through object a crack shows even while it is shut, so renders leave out its faces until it breaks."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object, Scene

from ...core.events import BREAK, Events
from ..fracture.material import is_see_through
from ..fracture.stored import CRACK
from ..objects import Cast, is_baked
from ..write.writer import Bake
from .table import FOREVER, TimedGraph, read_column, write_columns

_OPENS = "flotsam_opens"  # on faces: the frame from which each is rendered


def hide_shut_cracks(
    bake: Bake, source: Object, pieces: Sequence[int], objects: Sequence[Object], events: Events
) -> None:
    """`pieces` are the numbers of the source's chunks, and `objects` has every piece's."""
    slots = objects[pieces[0]].data.materials[: source.flotsam.fracture.inner_slot]
    if not any(map(is_see_through, slots)):
        return
    stage, breaks = bake.stage, events.where(events.kind == BREAK)
    frames = (stage.start_frame + breaks.time / stage.frame_time).tolist()
    broken = {frozenset(pair): frame for pair, frame in zip(breaks.pieces.tolist(), frames, strict=True)}
    bonded = set(map(frozenset, stage.readings["destruction"].setup.bonds.chunks.tolist()))
    piece_of = {objects[piece].flotsam.chunk.lineage[0] + 1: piece for piece in reversed(pieces)}

    graph = TimedGraph("Flotsam Shut Cracks")
    tree = graph.finish(graph.without(graph.math("LESS_THAN", graph.frame, graph.column(_OPENS)), "FACE"))
    bake.recorder(source).own(tree)
    for piece in pieces:
        chunk = objects[piece]
        if CRACK not in chunk.data.attributes:
            continue
        cracks = read_column(chunk.data, CRACK)
        pairs = [frozenset((piece, piece_of.get(crack, piece))) for crack in cracks.tolist()]
        opens = np.array([broken.get(pair, FOREVER) if pair in bonded else -FOREVER for pair in pairs])
        bake.on_success.callback(write_columns, chunk.data, "FACE", {_OPENS: opens})
        modifier = bake.recorder(chunk).add_modifier("Flotsam Shut Cracks", "NODES")
        modifier.node_group, modifier.show_viewport = tree, False


def tidy_cracks(scene: Scene) -> None:
    for chunk in Cast(scene).by_role["CHUNK"]:
        if chunk.type == "MESH" and _OPENS in chunk.data.attributes and not is_baked(chunk):
            chunk.data.attributes.remove(chunk.data.attributes[_OPENS])
