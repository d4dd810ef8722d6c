"""Nets of particles and constraints, shared by cloth and water."""
