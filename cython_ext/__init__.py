"""Compiled loops over arrays and bytes. Private: nothing here is part of the API.

Entry points check the sizes and id ranges that they are given, then run unchecked. The structure of tree
columns (offsets that rise, heads inside their sentence, no cycle) is checked once, by `shape.check`.
"""
