"""The error for faults that the user can mend."""


class InputError(ValueError):
    """Bad input. The message is one line: the place, the finding and the remedy."""

    def __init__(self, message: str, path: object = None, line: int | None = None) -> None:
        place = "" if path is None else f"{path}: " if line is None else f"{path}:{line}: "
        super().__init__(place + message)
