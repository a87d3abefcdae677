"""Whole translation systems."""

from rdlm.system.training import SystemRecipe, train_system

__all__ = ["SystemRecipe", "train_system"]
