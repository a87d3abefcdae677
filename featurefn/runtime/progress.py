"""Progress bars."""

import logging
from collections.abc import Iterable

lazy from tqdm import tqdm


def progress[Item](items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Shows a bar on stderr, if that is a terminal and messages are on."""
    shown = logging.getLogger(__name__).isEnabledFor(logging.INFO)
    bar: Iterable[Item] = tqdm(items, label, total, leave=False, disable=None if shown else True)
    return bar
