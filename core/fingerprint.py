"""Hashes setups and inputs, to tell whether cached frames still belong to a scene."""

import dataclasses
import hashlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np


def fingerprint(value: object) -> bytes:
    """Equal for equal numbers, text, arrays, and dataclasses, tuples and mappings of them."""
    digest = hashlib.sha256()
    _feed(digest, value)
    return digest.digest()


@lru_cache(maxsize=256)
def _label(dtype: np.dtype, shape: tuple[int, ...]) -> bytes:
    return f"{dtype.str}{shape}".encode()


def _feed(digest: Any, value: object) -> None:
    if isinstance(value, np.ndarray):
        digest.update(_label(value.dtype, value.shape))
        if value.size:
            digest.update(np.ascontiguousarray(value))
    elif value is None or isinstance(value, (str, bytes, int, float, np.generic)):
        digest.update(f"{value!r};".encode())
    elif isinstance(value, (tuple, list)):
        digest.update(f"({len(value)}".encode())
        for item in value:
            _feed(digest, item)
    elif isinstance(value, Mapping):
        _feed(digest, list(value.items()))
    elif dataclasses.is_dataclass(value):
        _feed(digest, [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare])
    else:
        raise TypeError(f"a {type(value).__name__} cannot be part of a setup or of inputs")
