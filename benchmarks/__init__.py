"""Measures Haversack against its speed and memory targets. docs/performance.md has the method."""
