"""Operators, panels and overlays.

Each module lists its `CLASSES`. One that hooks into Blender in another way has `register(undo)`, and leaves on that
`ExitStack` what disabling the extension must do.
"""
