"""How a bake's events and navigation surface are kept in the file, read back and exported."""
