"""The subcommands. cli.py adds each group with its `register(app)`."""
