"""Turns a scene into the world's setup and inputs. A domain's module has `read(stage) -> Reading | None`."""
