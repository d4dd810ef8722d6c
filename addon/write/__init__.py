"""Turns simulated frames into a preview or a bake. A domain's module has `writer(stage, reading)` and `hide(cast)`."""
