"""Builds geometry node trees from code."""

from typing import Any

import bpy
from bpy.types import NodeSocket


class Graph:
    """A new tree with a geometry input, `source`, and a geometry output, set by `finish`."""

    def __init__(self, name: str) -> None:
        self.tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        self.source = self.out("NodeGroupInput")

    def add(self, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> Any:
        """A node. Each input, by name or by place among those in use, is a socket to link or a value."""
        node = self.tree.nodes.new(kind)
        row, column = divmod(len(self.tree.nodes) - 1, 8)
        node.location = 200 * column, -300 * row
        for name, value in settings.items():
            setattr(node, name, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        for key, value in (inputs or {}).items():
            socket = sockets[key] if isinstance(key, int) else next(each for each in sockets if each.name == key)
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value
        return node

    def out(self, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> NodeSocket:
        """The first output of a new node."""
        return next(socket for socket in self.add(kind, inputs, **settings).outputs if socket.enabled)

    def math(self, operation: str, *operands: Any) -> NodeSocket:
        return self.out("ShaderNodeMath", dict(enumerate(operands)), operation=operation)

    def switch(
        self, condition: Any, if_true: Any, if_false: Any, kind: str = "GEOMETRY", **settings: Any
    ) -> NodeSocket:
        inputs = {"Switch": condition, "True": if_true, "False": if_false}
        return self.out("GeometryNodeSwitch", inputs, input_type=kind, **settings)

    def sample(self, geometry: NodeSocket, value: NodeSocket, index: NodeSocket, kind: str) -> NodeSocket:
        return self.out(
            "GeometryNodeSampleIndex", {"Geometry": geometry, "Value": value, "Index": index}, data_type=kind
        )

    def store(self, geometry: NodeSocket, name: str, value: NodeSocket, kind: str) -> NodeSocket:
        """Writes a point attribute."""
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.out("GeometryNodeStoreNamedAttribute", inputs, data_type=kind)

    def finish(self, geometry: NodeSocket) -> Any:
        self.add("NodeGroupOutput", {0: geometry})
        return self.tree
