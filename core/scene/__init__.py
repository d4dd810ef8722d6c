"""What acts and is not simulated: colliders with their true motion, force fields and the air."""
