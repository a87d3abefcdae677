"""Loads torch so that its idle threads soon sleep. The modules that start training import this before torch.

By default those threads spin for milliseconds, which makes training several times slower on a busy machine. OpenMP
reads its setting once, as it is loaded, so the environment is put back at once. A program that has imported torch
itself, or has set the variable, keeps its choice.
"""

import os

_VARIABLE = "GOMP_SPINCOUNT"

if _VARIABLE not in os.environ:
    os.environ[_VARIABLE] = "10000"
    try:
        import torch  # noqa: F401
    finally:
        del os.environ[_VARIABLE]
