"""Builds protobuf messages from the tables that Lua stores and answers with."""
