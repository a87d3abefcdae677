"""The decoder's loops."""
