SCORE_NAMES: tuple[str, ...]

class WordTable:
    def __init__(self, lexicon: object) -> None: ...
