"""The fault harness: bots play through real services while faults strike, and a checker judges the result."""
