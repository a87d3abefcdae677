"""Finding a class by its name in an entry-point group, or as `module:Class`."""

import pkgutil
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from featurefn.errors import InputError


@cache
def installed(group: str) -> dict[str, str]:
    """Each name in the group, and its `module:Class`."""
    return {entry.name: entry.value for entry in entry_points(group=group)}


def load_plugin(name: str, group: str = "") -> Any:
    try:
        return pkgutil.resolve_name(installed(group).get(name, name) if group else name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load {name} ({error}); install its module or put it on PYTHONPATH") from None
