"""Puts owners, changes and odds into text for a terminal."""
