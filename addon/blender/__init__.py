"""Blender's own data, alike in every supported version. Nothing here knows of roles or of the simulation."""
