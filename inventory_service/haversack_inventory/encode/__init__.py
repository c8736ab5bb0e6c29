"""Checks requests and content, and turns them into the plain tables that Lua reads."""
