"""The parts of dev.py. They are not shipped, use only the standard library, and run on Python 3.9 or later."""
