"""Lists of lists in one flat array: run n holds the rows from `starts[n]` up to `starts[n + 1]`."""

from collections.abc import Sequence

import numpy as np


def starts_of(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)


def owners_of(starts: np.ndarray) -> np.ndarray:
    """The run that each row lies in."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def rows_of(firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The rows of runs that begin anywhere, one run after another."""
    starts = starts_of(counts)
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], counts)


def select_runs(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the chosen runs, and where each run starts among them."""
    counts = starts[chosen + 1] - starts[chosen]
    return rows_of(starts[chosen], counts), starts_of(counts)


def next_in_loop(starts: np.ndarray) -> np.ndarray:
    """The row after each, where every run is a closed loop, as a polygon's corners are."""
    following = np.arange(1, starts[-1] + 1, dtype=np.int32)
    following[starts[1:] - 1] = starts[:-1]
    return following
