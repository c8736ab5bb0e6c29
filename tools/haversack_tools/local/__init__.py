"""Runs Redis, the services and the console as child processes on this machine."""
