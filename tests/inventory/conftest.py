"""Tests of the inventory service, through the SDK."""

from tests.helpers.inventory_fixtures import (  # noqa: F401
    ada,
    bo,
    inventory,
    new,
    second_replica,
    service,
    shared,
    without_ledger,
    zone,
)
