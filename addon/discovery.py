"""Finds each domain's modules by name, so that adding a domain edits no list."""

import importlib
import importlib.util
import pkgutil
from functools import cache
from types import ModuleType

from ..core.domain import DOMAINS

PARTS = (*DOMAINS, "effects")  # effects are made from the domains' events, and are not themselves stepped


def modules_in(layer: str) -> list[ModuleType]:
    """Every module of `properties`, `roles` or `ui`. These are imported on enabling, so they import nothing heavy."""
    package = importlib.import_module(f".{layer}", __package__)
    names = sorted(module.name for module in pkgutil.iter_modules(package.__path__))
    return [importlib.import_module(f".{name}", package.__name__) for name in names]


@cache
def modules_by_part(layer: str) -> dict[str, ModuleType]:
    """The module of `read` or `write` for each part that has one, in the order in which the world steps them."""
    names = {part: f"{__package__}.{layer}.{part}" for part in PARTS}
    return {part: importlib.import_module(name) for part, name in names.items() if importlib.util.find_spec(name)}
