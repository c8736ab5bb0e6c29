"""Turns the plain tables that Lua answers with and stores into messages."""
