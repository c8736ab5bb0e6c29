"""Reads and writes the inventory's keys in Redis. Pub/sub is in watch/."""
