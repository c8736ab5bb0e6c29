"""The loot service: weighted drops, delivered through the inventory service."""
