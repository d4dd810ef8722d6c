"""Cloth and ropes."""
