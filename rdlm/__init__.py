"""The relational dependency language model, the models that it is compared with, and perplexity."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that a command starts sooner.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
