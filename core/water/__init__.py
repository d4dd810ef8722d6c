"""Water surfaces: waves on a hidden grid, or a net of particles, shown on any level mesh."""
