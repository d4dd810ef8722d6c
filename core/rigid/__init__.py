"""Rigid bodies: convex hulls, their contacts, and a soft-step solver."""
