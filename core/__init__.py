"""The solvers. Nothing here imports `bpy`; all is in SI units and world space."""
