"""Node trees that play a table whose rows come and go."""

from bpy.types import NodeSocket

from ...blender.nodes import Graph


class TimedGraph(Graph):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.frame = self.add("GeometryNodeInputSceneTime").outputs["Frame"]

    def column(self, name: str, kind: str = "FLOAT") -> NodeSocket:
        return self.out("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def vector(self, operation: str, *operands: object) -> NodeSocket:
        return self.out("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation)

    def without(self, selection: NodeSocket, domain: str) -> NodeSocket:
        return self.out("GeometryNodeDeleteGeometry", {"Geometry": self.source, "Selection": selection}, domain=domain)

    def present(self, domain: str) -> NodeSocket:
        """The rows whose frames, from the column "start" up to "end", include this one."""
        is_early = self.math("LESS_THAN", self.frame, self.column("start"))
        is_past = self.math("SUBTRACT", 1, self.math("LESS_THAN", self.frame, self.column("end")))
        return self.without(self.math("MAXIMUM", is_early, is_past), domain)
