class Sequences:
    size: int
