"""Scoring files of translations, and the report."""
