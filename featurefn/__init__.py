"""Syntax features for machine translation. The API is in the subpackages, and in `rdlm` and `tuning`."""

import os

from featurefn.errors import InputError

__all__ = ["InputError"]

# By default torch's idle threads spin for milliseconds, which makes training several times slower on a busy machine.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
