"""Topology, spatial queries and mesh repair."""
