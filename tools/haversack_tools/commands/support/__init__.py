"""The commands for support staff and operators: history, audit, backup and erasure."""
