"""Builds node trees from code."""

from collections import Counter
from typing import Any

import bpy
from bpy.types import Node, NodeSocket, NodeTree

Inputs = dict[Any, Any]  # by name, or by place among those in use: each a socket to link, or a value
_COLUMN, _ROW = 260, 280  # the room for a node in the editor


class Nodes:
    """What geometry nodes and shaders have in common."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def add(self, kind: str, inputs: Inputs | None = None, **settings: Any) -> Any:
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        self.connect(node, inputs or {})
        return node

    def connect(self, node: Node, inputs: Inputs) -> None:
        sockets = [socket for socket in node.inputs if socket.enabled]
        for key, value in inputs.items():
            socket = sockets[key] if isinstance(key, int) else next(each for each in sockets if each.name == key)
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value

    def out(self, kind: str, inputs: Inputs | None = None, **settings: Any) -> NodeSocket:
        """The first output of a new node."""
        return next(socket for socket in self.add(kind, inputs, **settings).outputs if socket.enabled)

    def math(self, operation: str, *operands: Any) -> NodeSocket:
        return self.out("ShaderNodeMath", dict(enumerate(operands)), operation=operation)

    def vector(self, operation: str, *operands: Any, **settings: Any) -> NodeSocket:
        return self.out("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation, **settings)

    def arrange(self) -> None:
        """Puts each node to the left of all that it feeds, for the artist who opens the tree."""
        links = [(link.from_node, link.to_node) for link in self.tree.links]
        columns = dict.fromkeys(self.tree.nodes, 0)
        while crowded := [(source, target) for source, target in links if columns[source] <= columns[target]]:
            for source, target in crowded:
                columns[source] = max(columns[source], columns[target] + 1)
        rows: Counter[int] = Counter()
        for node, column in columns.items():
            node.location = -_COLUMN * column, -_ROW * rows[column]
            rows[column] += 1


class Graph(Nodes):
    """A new geometry node tree. Its input is `source`, and `finish` sets its output."""

    def __init__(self, name: str) -> None:
        super().__init__(bpy.data.node_groups.new(name, "GeometryNodeTree"))
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        self.source = self.out("NodeGroupInput")

    def switch(
        self, condition: Any, if_true: Any, if_false: Any, kind: str = "GEOMETRY", **settings: Any
    ) -> NodeSocket:
        inputs = {"Switch": condition, "True": if_true, "False": if_false}
        return self.out("GeometryNodeSwitch", inputs, input_type=kind, **settings)

    def attribute(self, name: str, kind: str = "FLOAT") -> NodeSocket:
        return self.out("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def frame(self) -> NodeSocket:
        return self.add("GeometryNodeInputSceneTime").outputs["Frame"]

    def sample(self, geometry: NodeSocket, value: NodeSocket, index: NodeSocket, kind: str) -> NodeSocket:
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.out("GeometryNodeSampleIndex", inputs, data_type=kind)

    def store(self, geometry: NodeSocket, name: str, value: NodeSocket, kind: str) -> NodeSocket:
        """Writes a point attribute."""
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.out("GeometryNodeStoreNamedAttribute", inputs, data_type=kind)

    def without(self, selection: NodeSocket, domain: str) -> NodeSocket:
        """The source, less those points or faces."""
        return self.out("GeometryNodeDeleteGeometry", {"Geometry": self.source, "Selection": selection}, domain=domain)

    def curve_to_mesh(self, curve: NodeSocket, profile: NodeSocket, radius: NodeSocket, caps: bool) -> NodeSocket:
        tube = self.add("GeometryNodeCurveToMesh", {0: curve, 1: profile, "Fill Caps": caps})
        if "Scale" in tube.inputs:  # from Blender 4.5 on the curve's radius does not act by itself
            self.connect(tube, {"Scale": radius})
        return tube.outputs[0]

    def points_to_volume(self, points: NodeSocket, voxel: Any) -> NodeSocket:
        """A fog in the points' spheres, which thins over the three voxels under their surface."""
        node = self.add("GeometryNodePointsToVolume")
        if bpy.app.version < (5, 0):
            node.resolution_mode = "VOXEL_SIZE"
        else:
            node.inputs["Resolution Mode"].default_value = "Size"
        for name, value in (("Points", points), ("Radius", self.out("GeometryNodeInputRadius")), ("Voxel Size", voxel)):
            self.connect(node, {name: value})
        return node.outputs[0]

    def finish(self, geometry: NodeSocket) -> Any:
        self.add("NodeGroupOutput", {0: geometry})
        self.arrange()
        return self.tree
