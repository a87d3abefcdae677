"""The metrics' statistics and formulas."""
