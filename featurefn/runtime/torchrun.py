"""This process's place among those that `torchrun` started."""

import os


def _setting(name: str, default: int) -> int:
    return int(os.environ[name]) if "TORCHELASTIC_RUN_ID" in os.environ else default


def rank() -> int:
    """Only process 0 reports and writes."""
    return _setting("RANK", 0)


def size() -> int:
    return _setting("WORLD_SIZE", 1)


def local_rank() -> int:
    return _setting("LOCAL_RANK", 0)


def local_size() -> int:
    return _setting("LOCAL_WORLD_SIZE", 1)
