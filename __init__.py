"""Flotsam: cloth, water, destruction and vehicles in one physics world.

This folder is both the Blender extension and the pip package. `addon` is imported late, so that `core` is usable
without Blender.
"""


def register() -> None:
    """Adds Flotsam's settings, operators, panels and frame handler to Blender."""
    from .addon import registration

    registration.register()


def unregister() -> None:
    """Takes away all that `register` added. Settings and bakes stay in the file."""
    from .addon import registration

    registration.unregister()
