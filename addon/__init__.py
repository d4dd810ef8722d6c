"""Everything that knows Blender. Data flows one way: `read`, the world in `core`, `write`.

pyproject.toml lists the layers in order. A module imports only from those below its own.
"""
