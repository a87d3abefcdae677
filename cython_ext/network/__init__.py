"""The kernels of feed-forward networks."""
