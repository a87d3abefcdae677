"""Syntax features for machine translation. The API is in the subpackages, and in `rdlm` and `tuning`."""

from featurefn.errors import InputError

__all__ = ["InputError"]
