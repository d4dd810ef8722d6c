"""Operators, panels and overlays. Each module lists its `CLASSES`, and may have `register` and `unregister` too."""
