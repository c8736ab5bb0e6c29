"""The commands about loot: for designers on a pack's files, and for support on a running service."""
