"""Keeps cloth from passing through itself, other cloth, colliders and rigid bodies. Start reading at `stepper.py`."""
