"""Finding a class by its name in an entry-point group, or as `module:Class`."""

import pkgutil
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from featurefn.errors import InputError

all_entry_points = cache(entry_points)  # each call would read every installed package's metadata


@cache
def _entries(group: str) -> list[tuple[str, str]]:
    return sorted({(entry.name, entry.value) for entry in all_entry_points().select(group=group)})


def installed(group: str) -> dict[str, str]:
    """Each name in the group, and its `module:Class`."""
    return dict(_entries(group))


def load_plugin(name: str, group: str = "") -> Any:
    places = [place for own, place in _entries(group) if own == name] if group else []
    if len(places) > 1:
        raise InputError(f"{' and '.join(places)} are both installed as {name}; write the one you mean in its place")
    try:
        return pkgutil.resolve_name(places[0] if places else name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load {name} ({error}); install its module or put it on PYTHONPATH") from None
