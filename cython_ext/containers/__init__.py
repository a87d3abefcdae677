"""Growing arrays, heaps and hash sets, and checks at the boundary."""
