"""Tests of the inventory service, through the SDK."""

from tests.helpers.inventory_fixtures import ada, bo, inventory, new, second_replica, service, shared, zone  # noqa: F401
