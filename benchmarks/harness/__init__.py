"""What a benchmark is written with."""

from .figures import Figure, benchmark
from .measuring import in_fresh_process, memory, ms_per_call, peak_memory, reset_peak_memory, stopwatch

__all__ = [
    "Figure",
    "benchmark",
    "in_fresh_process",
    "memory",
    "ms_per_call",
    "peak_memory",
    "reset_peak_memory",
    "stopwatch",
]
