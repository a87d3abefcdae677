"""Growing arrays, hash sets and memos, and checks at the boundary."""
