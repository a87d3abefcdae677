"""Feed-forward networks over slots of ids, evaluated by the compiled kernels."""

from featurefn.network.layers import ACTIVATIONS, KERNELS, Dense, InputLayer, find_kernel
from featurefn.network.predictor import Predictor

__all__ = ["ACTIVATIONS", "KERNELS", "Dense", "InputLayer", "Predictor", "find_kernel"]
