"""All that reads or writes the inventory's keys in Redis, but for the pub/sub in watch/."""
