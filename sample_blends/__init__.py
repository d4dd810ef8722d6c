"""The example shots, and the scripts that make them."""
