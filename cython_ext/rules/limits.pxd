"""The sizes of rules."""

cdef enum:
    MAX_SOURCE = 7  # symbols: words and slots. A byte has a bit for each
    MAX_TARGET = 9
    MAX_SLOTS = 2
    MAX_FLOATS = 4
    SLOT = 0        # in place of a word
