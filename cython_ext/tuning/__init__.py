"""The optimisers' loops."""
