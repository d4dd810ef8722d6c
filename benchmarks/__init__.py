"""Speed and memory, measured. `python dev.py bench` runs these and writes docs/performance.md.

Each module beside `harness` is one part. Its functions marked `@benchmark` return figures.
"""
