"""Meshes and spatial queries that several domains share.

In numpy: `surface` (measures and connectivity), `edges`, `runs` (ragged arrays), `box`, `crossings`, `convex_parts`.
For kernels: `closest`, `triangle`, `polygon`, `bvh`, `bulk`, `geodesic`.
With manifold3d: `solids`, then `repair/`.
"""
