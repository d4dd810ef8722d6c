"""What bodies weigh, and the convex shapes that they collide with.

`quickhull` makes the polyhedra, `hulls` measures them, and `convex` lays them out for the narrow phase.
"""
