"""The subcommands. Each module adds its own with `register(app)`."""
