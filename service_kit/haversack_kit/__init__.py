"""What both services share: settings, serving, the Redis link and versioned content."""
