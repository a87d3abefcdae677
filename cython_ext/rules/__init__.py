"""Extracting and counting translation rules."""
