"""The loot tables' model, their checks, and the roller. Nothing here does I/O."""
