"""Progress bars."""

import logging
import threading
from collections.abc import Iterable
from functools import cache
from typing import Any

lazy from tqdm import tqdm


@cache
def _bar_class() -> Any:
    """tqdm's own lock is shared between processes. That starts a helper process, which warns of a leak after Ctrl-C."""
    own: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
    own.set_lock(threading.RLock())
    return own


def progress[Item](items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Shows a bar on stderr, if that is a terminal and messages are on."""
    if not logging.getLogger(__name__).isEnabledFor(logging.INFO):
        return items
    bar: Iterable[Item] = _bar_class()(items, label, total, leave=False, miniters=1, disable=None)
    return bar
