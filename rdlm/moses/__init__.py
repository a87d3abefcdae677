"""The neural models as Moses keeps them."""
