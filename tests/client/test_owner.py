"""The handle on one owner."""

import inspect

import pytest

from haversack import AsyncOwner, Owner, ops
from haversack.v1.operations_pb2 import Operation


@pytest.mark.parametrize("handle", [Owner, AsyncOwner])
def test_it_has_a_method_for_each_operation(handle):
    operations = {
        name
        for name, function in inspect.getmembers(ops, inspect.isfunction)
        if inspect.signature(function).return_annotation is Operation and not name.startswith("_")
    }
    assert {"add", "expect_no"} <= operations
    assert {name for name, _ in inspect.getmembers(handle) if name in operations} == operations
    assert [name for name in operations if getattr(handle, name).__name__ != name] == []
