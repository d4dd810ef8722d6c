"""What holds particles together. `distance` is the simplest. `strands` solves the paths that `tracing` finds."""
