"""The scenario that `haversack demo` plays."""
