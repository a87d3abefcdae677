"""Optional libraries."""

import importlib
from typing import Any

from featurefn.errors import InputError


def require(module: str, extra: str) -> Any:
    """A module that one of the package's extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"{error}; in featurefn's folder, run: pip install '.[{extra}]'") from None
