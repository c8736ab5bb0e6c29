"""Judges the six promises from what clients sent, were told and watched.

It imports the generated messages and nothing else of Haversack, so a fault there cannot hide itself here.
"""
