"""A kernel's callee is compiled once for each set of argument types, so indices are widened before they are passed."""

from typing import Any

import numpy as np

as_index: Any = np.int64  # untyped, so that the type checker takes the result for an int
