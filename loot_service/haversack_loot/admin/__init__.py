"""Operators' work across a player's data: export, import, erasure, listings and the clean-up of pity."""
