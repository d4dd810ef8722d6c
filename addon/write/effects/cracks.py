"""In a see-through object a crack shows even while it is shut, so renders leave out its faces until it breaks."""

from typing import Any

import numpy as np
from bpy.types import NodeTree, Object, Scene

from ....core.events import BREAK, Events
from ...blender.datablocks import delete_unused
from ...blender.materials import is_see_through
from ...blender.nodes import Graph
from ...effects.table import FOREVER, read_column, write_columns
from ...objects import Cast, is_baked
from ...read.mesh import mesh_faces
from ...read.rigid import RigidReading
from ...read.stage import Stage
from ...stored.chunks import CRACK, is_packed, made_here, packed_lineages
from ..writer import Bake

_OPENS = "flotsam_opens"  # on faces: the frame from which each is rendered
_BAKED, _LIVE = "Flotsam Shut Cracks", "Flotsam Shut Cracks Preview"
_NO_BOND = -1


class Cracks:
    """The faces of one see-through object's chunks, each with the bond that keeps it shut."""

    def __init__(self, stage: Stage, source: Object) -> None:
        self._source = source
        solids = stage.reading(RigidReading)
        chunks = solids.chunks
        self._pairs = chunks.bonds.chunks
        own = np.flatnonzero(chunks.structure.owners == chunks.sources.index(source))[::-1].tolist()
        named = {int(chunks.numbers[piece]) + 1: piece for piece in own}
        self._bond_of = {frozenset(pair): bond for bond, pair in enumerate(self._pairs.tolist())}
        self._faces: dict[Object, np.ndarray] = {}
        for chunk in (
            each for each in dict.fromkeys(chunks.objects[piece] for piece in own) if CRACK in each.data.attributes
        ):
            cracks = read_column(chunk.data, CRACK).tolist()
            pieces = [solids.piece_of.get(chunk)] * len(cracks)
            if is_packed(chunk):
                corners, starts = mesh_faces(chunk.data)
                pieces = [named.get(each + 1) for each in packed_lineages(chunk)[corners[starts[:-1]], 0].tolist()]
            pairs = (frozenset((piece, named.get(crack, piece))) for piece, crack in zip(pieces, cracks, strict=False))
            self._faces[chunk] = np.array([self._bond_of.get(pair, _NO_BOND) for pair in pairs])
        self._shown: np.ndarray | None = None

    def show(self, is_broken: np.ndarray) -> None:
        opens = np.append(np.where(is_broken, -FOREVER, FOREVER), -FOREVER)
        changed = np.ones(len(opens), bool) if self._shown is None else opens != self._shown
        if self._shown is None and self._faces:
            tree = made_here(_tree())
            for chunk in self._faces:
                _set_up(chunk.modifiers.get(_LIVE) or chunk.modifiers.new(_LIVE, "NODES"), tree)
        self._shown = opens
        for chunk, bonds in self._faces.items() if changed.any() else ():
            if changed[bonds].any():
                write_columns(chunk.data, "FACE", {_OPENS: opens[bonds]})
                chunk.data.update_tag()

    def bake(self, bake: Bake, events: Events) -> None:
        breaks, opens = (
            events.where((events.kind == BREAK) & (events.area > 0)),
            np.append(np.full(len(self._pairs), FOREVER), -FOREVER),
        )
        for pair, frame in zip(breaks.pieces.tolist(), bake.tempo.frame_at(breaks.time), strict=True):
            if (bond := self._bond_of.get(frozenset(pair))) is not None:
                opens[bond] = frame
        tree = bake.recorder(self._source).own(_tree())
        for chunk, bonds in self._faces.items():
            _set_up(bake.recorder(chunk).add_modifier(_BAKED, "NODES"), tree)
            bake.on_success.callback(write_columns, chunk.data, "FACE", {_OPENS: opens[bonds]})


def cracks_to_hide(stage: Stage) -> dict[Object, Cracks]:
    sources = stage.readings["destruction"].objects if stage.scene.flotsam.effects.hide_cracks else []
    return {source: Cracks(stage, source) for source in sources if _is_glass(source, stage.cast)}


def _is_glass(source: Object, cast: Cast) -> bool:
    chunk = next((each for each in cast.members.get(source, ()) if each.type == "MESH"), None)
    return chunk is not None and any(map(is_see_through, chunk.data.materials[: source.flotsam.fracture.inner_slot]))


def _tree() -> NodeTree:
    graph = Graph(_BAKED)
    return graph.finish(graph.without(graph.math("LESS_THAN", graph.frame(), graph.attribute(_OPENS)), "FACE"))


def _set_up(modifier: Any, tree: NodeTree) -> None:
    modifier.node_group, modifier.show_viewport = tree, False


def hide_preview(cast: Cast) -> None:
    trees = set()
    for chunk in cast.by_role.get("CHUNK", ()):
        if modifier := chunk.modifiers.get(_LIVE):
            trees.add(modifier.node_group)
            chunk.modifiers.remove(modifier)
            _drop_column(chunk)
    delete_unused(filter(None, trees))


def tidy_cracks(scene: Scene) -> None:
    for chunk in Cast(scene).by_role["CHUNK"]:
        if chunk.type == "MESH" and not chunk.modifiers.get(_LIVE):
            _drop_column(chunk)


def _drop_column(chunk: Object) -> None:
    if _OPENS in chunk.data.attributes and not is_baked(chunk):
        chunk.data.attributes.remove(chunk.data.attributes[_OPENS])
