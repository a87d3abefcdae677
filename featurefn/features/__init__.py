"""Feature functions: the protocol that they follow, and the registry that finds them."""

from featurefn.features.incremental import SLOT, Batch, IncrementalFeature, Output, Scorer
from featurefn.features.protocol import Feature, LocalFeature, Translations
lazy from featurefn.features.registry import available_features, load_feature

__all__ = [
    "SLOT",
    "Batch",
    "Feature",
    "IncrementalFeature",
    "LocalFeature",
    "Output",
    "Scorer",
    "Translations",
    "available_features",
    "load_feature",
]
