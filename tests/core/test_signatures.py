"""The warm-ups declare each kernel's one signature. `conftest.py` holds the samples to it."""

import importlib
from collections import Counter

import pytest
from flotsam.core.compute.dispatch import Dispatcher
from flotsam.core.compute.internals import Compiled
from flotsam.devtools.shipping import declared_calls, modules

pytestmark = pytest.mark.smoke


def name_of(kernel):
    return f"{kernel.__module__}.{kernel.__name__}"


def test_no_kernel_has_two_signatures():
    counts = Counter(name_of(kernel) for kernel, _ in declared_calls())
    assert [name for name, count in counts.items() if count > 1] == []


def test_each_kernel_is_called_by_a_warm_up_or_is_part_of_one_that_is():
    loaded = [importlib.import_module(f"flotsam.core.{name}") for name in modules("[!_]*.py")]
    kernels = {value for module in loaded for value in vars(module).values() if isinstance(value, Dispatcher)}
    reached, pending = set(), [kernel for kernel, _ in declared_calls()]
    while pending:
        reached.add(caller := pending.pop())
        names, scope = caller.py_func.__code__.co_names, caller.py_func.__globals__
        named = [scope.get(name) for name in names]
        named += [vars(module).get(name) for module in named if type(module) is type(pytest) for name in names]
        pending += [each for each in named if isinstance(each, Compiled) and each not in reached]
    assert sorted(map(name_of, kernels - reached)) == []
