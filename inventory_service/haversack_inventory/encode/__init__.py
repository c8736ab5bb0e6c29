"""Checks requests and content, and converts them to the plain tables that Lua reads."""
