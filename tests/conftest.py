import os
import sys

import pytest

_STATUS = pytest.StashKey[int]()


def pytest_collection_modifyitems(items):
    for item in items:
        if item.originalname == "test_a_sample_is_small_and_ready_and_bakes":
            item.fixturenames.append("only_declared_kernels")


@pytest.fixture
def only_declared_kernels():
    """Fails a sample that calls a kernel as no warm-up does, since users would wait for it to be compiled."""
    from flotsam.devtools.shipping import declared_calls, recorded_calls

    declared = declared_calls()
    with recorded_calls() as calls:
        yield
    undeclared = [f"{kernel.__module__}.{kernel.__name__}{kinds}" for kernel, kinds in calls - declared]
    assert not undeclared, "give it the types that its warm-up does, or add it to one"


def pytest_sessionfinish(session, exitstatus):
    session.config.stash[_STATUS] = exitstatus


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """Before 5.0, the bpy module can crash as Python shuts down, once any add-on has given it a callback."""
    bpy = sys.modules.get("bpy")
    if bpy and bpy.app.version < (5, 0) and _STATUS in config.stash:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.stash[_STATUS])
