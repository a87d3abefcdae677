"""The error for faults that the user can mend. Kernels raise it too, so it is defined beside them."""

from cython_ext.errors import InputError

__all__ = ["InputError"]
