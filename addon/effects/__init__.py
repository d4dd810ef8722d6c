"""Writes effects into the scene. All of them belong to a bake, and go when it is freed."""
