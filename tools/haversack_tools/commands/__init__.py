"""The subcommands: their options and what they print. `HEADINGS` in cli.py names each one's module."""
