"""Boats: rigid bodies whose hull and ballast come from their `lines`, and which a `helm` drives."""
