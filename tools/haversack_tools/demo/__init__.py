"""The scenario that `haversack demo` plays, and the bots of `haversack dev --days`."""
