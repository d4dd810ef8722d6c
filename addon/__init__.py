"""Everything that knows Blender. Data flows one way: properties, read, the world in `core`, write, ui."""
