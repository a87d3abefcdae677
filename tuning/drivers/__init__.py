"""Tuning runs: on one list, or in rounds with a decoder."""
