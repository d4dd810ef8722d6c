"""The solvers. They work in SI units and world space, and never import `bpy`.

Read `domain` (the contracts), `world` and `simulation`, then any domain's package.
"""
