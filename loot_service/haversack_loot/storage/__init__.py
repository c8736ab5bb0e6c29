"""All that reads or writes the loot service's keys in Redis."""
