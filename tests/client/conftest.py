"""Tests of the SDK's own logic: arguments, coalescing, mirrors and the cursor."""

from tests.helpers.inventory_fixtures import ada, bo, inventory, new, second_replica, service, shared, zone  # noqa: F401
