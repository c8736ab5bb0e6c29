"""The inventory rules in plain Python, as docs/inventory.md and the protos state them.

It shares nothing with the Lua or the SDK's logic, and spends no effort on speed.
"""
